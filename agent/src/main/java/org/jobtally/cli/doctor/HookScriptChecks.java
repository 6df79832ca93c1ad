package org.jobtally.cli.doctor;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.scheduler.Glob;
import org.jobtally.scheduler.SlurmConf;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;

/** Whether a hook script that Slurm runs can do its work. None is run. */
final class HookScriptChecks {
    private static final int MAX_SCRIPT_BYTES = 64 << 10;
    private static final int DEFAULT_DEADLINE_SECONDS = 5;
    private static final int DEFAULT_GRES_DEADLINE_SECONDS = 30;
    /** A shipped hook names itself, and one that a site wrote or edited names its route. */
    private static final Pattern HOOK_NAME = Pattern.compile("(?:here=\\S+ hook=|/v1/hooks/)([a-z-]+)");
    /** The task hooks' PATH. */
    private static final List<String> CURLS = List.of("/usr/local/bin/curl", "/usr/bin/curl", "/bin/curl");

    private final SlurmConf slurm;
    private final Path socket;

    HookScriptChecks(SlurmConf slurm, Path socket) {
        this.slurm = slurm;
        this.socket = socket;
    }

    static boolean isOurs(Path file) {
        return HOOK_NAME.matcher(text(file)).find();
    }

    Finding judge(SlurmHook hook, Path file) throws IOException {
        String check = hook.setting;
        Finding fault = cannotRun(hook, file);
        if (fault != null) {
            return fault;
        }
        Matcher name = HOOK_NAME.matcher(text(file));
        if (!name.find() || !name.group(1).equals(hook.script)) {
            return Finding.failed(check, file + " is another of the hooks", "point " + check + " at " + hook.script);
        }
        Path call = file.resolveSibling("call-agent");
        if (name.group().contains("hook=") && !Files.exists(call)) {
            return Finding.failed(check, call + " is missing, so the agent is not called", "install the package again");
        }
        for (Path chained : Glob.expand(Path.of(file + ".d/*"))) {
            fault = Files.exists(chained)
                    ? cannotRun(hook, chained)
                    : Finding.failed(check, chained + " links to nothing, so it is not run", "correct or remove it");
            if (fault != null) {
                return fault;
            }
        }
        Path settings = file.resolveSibling("hooks.env");
        for (Path sourced : List.of(call, settings)) {
            fault = Files.exists(sourced) ? openToChange(hook, sourced) : null;
            if (fault != null) {
                return fault;
            }
        }
        return judgeSettings(hook, file, settings);
    }

    @Nullable
    Finding cannotRun(SlurmHook hook, Path file) throws IOException {
        String check = hook.setting;
        String text = text(file);
        if (!Files.isExecutable(file)) {
            return Finding.failed(check, file + " is not executable", "chmod 755 " + file);
        }
        if (!text.startsWith("\u007fELF") && (text.contains("\r\n") || !text.startsWith("#!"))) {
            return Finding.failed(
                    check, file + " has DOS line ends or does not start with #!", "save it as plain Unix text");
        }
        Path closed = hook.runsAsRoot ? null : Access.closedToOthers(file, Access.READ | Access.EXECUTE);
        if (closed != null) {
            return Finding.failed(check, "users cannot run " + file + ", so their tasks fail", "chmod o+rx " + closed);
        }
        return openToChange(hook, file);
    }

    private static @Nullable Finding openToChange(SlurmHook hook, Path file) throws IOException {
        Path open = Access.openToChange(file);
        return open == null
                ? null
                : Finding.failed(
                        hook.setting, "others can change " + file + ", which runs in every job", "chmod go-w " + open);
    }

    private Finding judgeSettings(SlurmHook hook, Path file, Path settings) throws IOException {
        String check = hook.setting;
        String text = text(settings);
        if (text.contains("\r\n")) {
            return Finding.failed(check, settings + " has DOS line ends", "save it as plain Unix text");
        }
        Path closed = hook.runsAsRoot || text.isEmpty() ? null : Access.closedToOthers(settings, Access.READ);
        if (closed != null) {
            return Finding.warning(
                    check, "users cannot read " + settings + ", so it is ignored", "chmod o+r " + closed);
        }
        String target = variable(
                text, "JOBTALLY_SOCKET", Config.EMPTY.get(SiteKeys.SOCKET).toString());
        if (!target.contains("$")
                && !Path.of(target).normalize().equals(socket.toAbsolutePath().normalize())) {
            return Finding.failed(
                    check,
                    file + " calls " + target + ", which is not the agent's socket",
                    "set JOBTALLY_SOCKET=" + socket + " in " + settings);
        }
        // Newer releases have a timeout for each hook, which overrides the common one.
        String limit = slurm.get(check + "Timeout").isEmpty() ? "PrologEpilogTimeout" : check + "Timeout";
        long timeout = seconds(slurm.get(limit), Long.MAX_VALUE);
        long deadline = seconds(variable(text, "JOBTALLY_DEADLINE", ""), DEFAULT_DEADLINE_SECONDS);
        boolean runsGres = !variable(text, "JOBTALLY_GRES_SOURCE", "off").equals("off");
        if (runsGres) {
            deadline += seconds(variable(text, "JOBTALLY_GRES_DEADLINE", ""), DEFAULT_GRES_DEADLINE_SECONDS);
        }
        if (hook.runsAsRoot && timeout <= deadline) {
            return Finding.failed(
                    check,
                    "Slurm gives up after " + timeout + " s and the hook after " + deadline
                            + " s, so a stall drains the node",
                    "raise " + limit + ", or lower JOBTALLY_DEADLINE" + (runsGres ? " and JOBTALLY_GRES_DEADLINE" : "")
                            + " in " + settings);
        }
        if (CURLS.stream().map(Path::of).noneMatch(Files::isExecutable)) {
            return Finding.failed(check, file + " needs curl to reach the agent", "install curl");
        }
        return Finding.ok(check, file.toString());
    }

    /** The last plain assignment in a shell file. */
    private static String variable(String text, String name, String fallback) {
        Matcher assignment = Pattern.compile("(?m)^[ \\t]*+(?:export +)?" + name + "=[\"']?([^\"'\\s\\x00]++)")
                .matcher(text);
        String value = fallback;
        while (assignment.find()) {
            value = assignment.group(1);
        }
        return value;
    }

    private static long seconds(String text, long fallback) {
        return text.matches("0*[1-9]\\d{0,8}") ? Long.parseLong(text) : fallback;
    }

    /** The start of a file; empty if it cannot be read. */
    static String text(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MAX_SCRIPT_BYTES), StandardCharsets.UTF_8);
        } catch (IOException e) {
            return "";
        }
    }
}
