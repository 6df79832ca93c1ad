package org.jobtally.collect.naming;

import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * All that is kept of a command line.
 *
 * @param command null where only the process's name tells
 * @param script the script, module or subcommand
 * @param poolWorker whether a library started it to work for its parent's script
 * @param loaded whether its executable is the dynamic loader, and so says nothing of other processes' commands
 */
public record Invocation(@Nullable String command, @Nullable String script, boolean poolWorker, boolean loaded) {
    private static final Pattern LOADER = Pattern.compile("ld(64|-linux.*|-musl.*|-[\\d.]+)?\\.so[.\\d]*");
    private static final Set<String> LOADER_OPTIONS_WITH_VALUE = Set.of(
            "--library-path",
            "--preload",
            "--audit",
            "--argv0",
            "--inhibit-rpath",
            "--glibc-hwcaps-prepend",
            "--glibc-hwcaps-mask");

    /** The start of the code or module that multiprocessing, loky, and R's parallel and future give their workers. */
    private static final Pattern POOL_WORKER = Pattern.compile(
            "(import sys; )?from (multiprocess(ing)?|[\\w.]*loky\\.backend)\\.(spawn|forkserver|\\w+_tracker) import "
                    + "|[\\w.]*loky\\.backend\\.popen_loky_posix$"
                    + "|.{0,80}parallel:::\\.(work|slave)RSOCK");

    /** Asks for the arguments only where they name something, since reading them costs more than the rest. */
    public static Invocation of(CommandRules rules, String executable, Supplier<List<String>> readArguments) {
        if (!executable.startsWith("ld") || !LOADER.matcher(executable).matches()) {
            return of(rules, rules.ofExecutable(executable), readArguments, false);
        }
        List<String> arguments = readArguments.get();
        int at = 1;
        while (at < arguments.size() && arguments.get(at).startsWith("-")) {
            String option = arguments.get(at);
            // What follows an unknown option could be its value.
            at += LOADER_OPTIONS_WITH_VALUE.contains(option)
                    ? 2
                    : option.equals("--inhibit-cache") ? 1 : arguments.size();
        }
        if (at >= arguments.size()) {
            return new Invocation(null, null, false, true);
        }
        List<String> ofProgram = arguments.subList(at, arguments.size());
        return of(rules, rules.ofName(Scripts.fileName(ofProgram.get(0))), () -> ofProgram, true);
    }

    /** Whether the command's libraries start pool workers as new programs, not only as forks. */
    public static boolean startsPools(@Nullable String command) {
        return "python".equals(command) || "pypy".equals(command) || "R".equals(command);
    }

    private static Invocation of(
            CommandRules rules, @Nullable String command, Supplier<List<String>> readArguments, boolean loaded) {
        Subcommands subcommands = rules.subcommands();
        if (command == null || !(Scripts.isInterpreter(command) || subcommands.lists(command))) {
            return new Invocation(command, null, false, loaded);
        }
        List<String> arguments = readArguments.get();
        if (!Scripts.isInterpreter(command)) {
            return new Invocation(command, subcommands.after(command, arguments, 0), false, loaded);
        }
        String script = Scripts.find(command, arguments);
        if (startsPools(command)
                && (script == null || script.endsWith("popen_loky_posix"))
                && arguments.stream().anyMatch(text -> POOL_WORKER.matcher(text).lookingAt())) {
            return new Invocation(command, null, true, loaded);
        }
        String subcommand = script == null ? null : subcommands.after(script, arguments, placeOf(script, arguments));
        return new Invocation(command, subcommand == null ? script : script + " " + subcommand, false, loaded);
    }

    /** Negative unless one argument alone has that name: another could be a class path, with anything after it. */
    private static int placeOf(String script, List<String> arguments) {
        int[] places = IntStream.range(1, arguments.size())
                .filter(at -> Scripts.fileName(arguments.get(at)).equals(script))
                .toArray();
        return places.length == 1 ? places[0] : -1;
    }
}
