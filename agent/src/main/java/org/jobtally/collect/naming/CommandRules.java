package org.jobtally.collect.naming;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jobtally.support.SafeText;
import org.jspecify.annotations.Nullable;

/** Folds the names of executables and processes into commands: {@code python3.11} is {@code python}. */
public final class CommandRules {
    public static final CommandRules BUILT_IN = new CommandRules(List.of(), new Subcommands(Subcommands.TOOLS));

    private static final int MAX_NAME_LENGTH = 64;
    private static final Pattern TOOLCHAIN_PREFIX = Pattern.compile("^(?:x86_64|aarch64)-(?:\\w+-){1,2}gnu-(?=.)");
    private static final Pattern VERSIONED =
            Pattern.compile("(python|pypy|perl|ruby|php|lua|luajit|tclsh|wish|node|julia|guile|octave|bash|zsh|ksh"
                    + "|gcc|g\\+\\+|gfortran|cpp|clang|clang\\+\\+)-?\\d[\\d.]*[dmtu]{0,2}");
    private static final Map<String, String> ALIASES =
            Map.of("dash", "sh", "slurm_script", "sh", "mawk", "awk", "gawk", "awk", "nodejs", "node", "ld.bfd", "ld");
    private static final Set<String> MULTI_CALL = Set.of("busybox", "toybox", "coreutils");

    /** A site's rule: names that match the whole pattern become the command. */
    public record Rule(Pattern pattern, String command) {
        /** Reads {@code PATTERN=COMMAND}. */
        public static Rule parse(String text) {
            int equals = text.lastIndexOf('=');
            String command = text.substring(equals + 1).strip();
            if (equals < 1 || command.isEmpty()) {
                throw new IllegalArgumentException("'" + text + "' is not a rule; write it like vasp_.*=vasp");
            }
            try {
                return new Rule(Pattern.compile(text.substring(0, equals).strip()), command);
            } catch (PatternSyntaxException e) {
                throw new IllegalArgumentException("'" + text + "' has a bad pattern: " + e.getDescription(), e);
            }
        }
    }

    private final List<Rule> siteRules;
    private final Subcommands subcommands;

    public CommandRules(List<Rule> siteRules, Subcommands subcommands) {
        this.siteRules = List.copyOf(siteRules);
        this.subcommands = subcommands;
    }

    Subcommands subcommands() {
        return subcommands;
    }

    /** Null for an executable that is many programs in one, so that only the process's name tells which. */
    public @Nullable String ofExecutable(String fileName) {
        return MULTI_CALL.contains(fileName) || fileName.startsWith("ld-") ? null : ofName(fileName);
    }

    public String ofName(String name) {
        String bounded = SafeText.truncate(name, MAX_NAME_LENGTH);
        for (Rule rule : siteRules) {
            if (rule.pattern().matcher(bounded).matches()) {
                return rule.command();
            }
        }
        if (bounded.isEmpty()) {
            return "(unnamed)";
        }
        if (bounded.startsWith("platform-python")) {
            return "python";
        }
        String plain = TOOLCHAIN_PREFIX.matcher(bounded).replaceFirst("");
        Matcher versioned = VERSIONED.matcher(plain);
        return versioned.matches() ? versioned.group(1) : ALIASES.getOrDefault(plain, plain);
    }
}
