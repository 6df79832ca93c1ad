package org.jobtally.collect.naming;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/**
 * Finds the script or module in an interpreter's arguments. Other arguments may hold secrets, so an option that is not
 * known here ends the search: what follows it could be its value.
 */
public final class Scripts {
    private static final int MAX_LENGTH = 64;
    /** Snakemake runs a copy of a rule's script, under a name that is new each time. */
    private static final Pattern TEMPORARY_PREFIX = Pattern.compile("^tmp[a-z0-9_]{8}\\.(?=.+\\.)");

    /**
     * @param flags options that stand alone
     * @param valued options whose value is the next argument
     * @param naming options whose value, the next argument, is the script or module
     */
    private record Syntax(Pattern flags, Set<String> valued, Set<String> naming) {
        Syntax(String flags, Set<String> valued, Set<String> naming) {
            this(Pattern.compile(flags), valued, naming);
        }
    }

    private static final Syntax PYTHON = new Syntax("-[bBdEiIOPqRsSuvx]+|-[WX].+", Set.of("-W", "-X"), Set.of("-m"));
    private static final Syntax SHELL =
            new Syntax("--?|-[aefhlnuvx]+|--(login|norc|noprofile|posix)", Set.of("-o", "-eo", "-euo"), Set.of());
    private static final Syntax JAVA = new Syntax(
            "-[DX].*|-(ea|da|server|verbose|agentlib|agentpath|javaagent)(:.*)?|--[\\w-]+=.*",
            Set.of(
                    "-cp",
                    "-classpath",
                    "--class-path",
                    "-p",
                    "--module-path",
                    "--add-exports",
                    "--add-opens",
                    "--add-modules"),
            Set.of("-jar", "-m", "--module"));
    private static final Syntax PLAIN = new Syntax("-[wWT]|--(?!eval|print)[\\w-]+=.*", Set.of("-I"), Set.of());
    private static final Map<String, Syntax> INTERPRETERS = Map.ofEntries(
            Map.entry("python", PYTHON),
            Map.entry("pypy", PYTHON),
            Map.entry("java", JAVA),
            Map.entry("sh", SHELL),
            Map.entry("bash", SHELL),
            Map.entry("zsh", SHELL),
            Map.entry("ksh", SHELL),
            Map.entry("tcsh", SHELL),
            Map.entry("perl", PLAIN),
            Map.entry("ruby", PLAIN),
            Map.entry("node", PLAIN),
            Map.entry("julia", PLAIN),
            Map.entry("lua", PLAIN),
            Map.entry("php", PLAIN),
            Map.entry("tclsh", PLAIN),
            Map.entry("R", PLAIN));

    private Scripts() {}

    public static boolean isInterpreter(String command) {
        return INTERPRETERS.containsKey(command);
    }

    /** The base name of the script, or null for a program given inline, on stdin, or not at all. */
    public static @Nullable String find(String command, List<String> arguments) {
        Syntax syntax = INTERPRETERS.get(command);
        if (syntax == null) {
            return null;
        }
        if (command.equals("R")) {
            return ofR(arguments);
        }
        int at = 1;
        while (at < arguments.size()) {
            String argument = arguments.get(at++);
            if (syntax.naming().contains(argument)) {
                return at < arguments.size() ? baseName(arguments.get(at)) : null;
            } else if (!argument.startsWith("-")) {
                // A main class reads best without its package.
                boolean mainClass = command.equals("java") && !argument.endsWith(".java");
                return baseName(mainClass ? argument.replace('.', '/') : argument);
            } else if (syntax.valued().contains(argument)) {
                at++;
            } else if (!syntax.flags().matcher(argument).matches()) {
                return null;
            }
        }
        return null;
    }

    /** Rscript starts R with {@code --file=SCRIPT}, before {@code --args}. */
    private static @Nullable String ofR(List<String> arguments) {
        for (String argument : arguments) {
            if (argument.equals("--args")) {
                break;
            }
            if (argument.startsWith("--file=")) {
                return baseName(argument.substring("--file=".length()).replace("~+~", " "));
            }
        }
        return null;
    }

    static String fileName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private static @Nullable String baseName(String path) {
        String name = TEMPORARY_PREFIX.matcher(fileName(path)).replaceFirst("");
        // Slurm's copy of the batch script has a name that its owner never chose.
        return name.isEmpty() || name.equals("slurm_script") ? null : SafeText.truncate(name, MAX_LENGTH);
    }
}
