package org.jobtally.cli.doctor;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.scheduler.Glob;
import org.jobtally.scheduler.SlurmConf;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;

/** Whether Slurm runs the four hook scripts, and whether they can do their work. None is run. */
final class HookChecks {
    private enum Hook {
        PROLOG("Prolog", "prolog", true, "a job's details come only from its environment"),
        EPILOG("Epilog", "epilog", true, "no summary is printed or left when a job ends"),
        TASK_PROLOG("TaskProlog", "task-prolog", false, "a job does not wait for the site's start hooks"),
        TASK_EPILOG(
                "TaskEpilog",
                "task-epilog",
                false,
                "a job's output gets no summary, and its last counters may be missed");

        final String setting;
        final String script;
        final boolean runsAsRoot;
        final String without;

        Hook(String setting, String script, boolean runsAsRoot, String without) {
            this.setting = setting;
            this.script = script;
            this.runsAsRoot = runsAsRoot;
            this.without = without;
        }
    }

    private static final int MAX_SCRIPT_BYTES = 64 << 10;
    private static final int DEFAULT_DEADLINE_SECONDS = 5;
    private static final int DEFAULT_GRES_DEADLINE_SECONDS = 30;
    private static final String ROUTES = "/v1/hooks/";
    /** The task hooks' PATH. */
    private static final List<String> CURLS = List.of("/usr/local/bin/curl", "/usr/bin/curl", "/bin/curl");

    private final SlurmConf slurm;
    private final Path slurmFile;
    private final Path socket;

    HookChecks(SlurmConf slurm, Path slurmFile, Path socket) {
        this.slurm = slurm;
        this.slurmFile = slurmFile.toAbsolutePath();
        this.socket = socket;
    }

    List<Finding> run() throws IOException {
        List<Finding> findings = new ArrayList<>();
        for (Hook hook : Hook.values()) {
            findings.add(check(hook));
        }
        return findings;
    }

    private Finding check(Hook hook) throws IOException {
        for (String pattern : slurm.all(hook.setting)) {
            for (Path file : pattern.isEmpty() ? List.<Path>of() : Glob.expand(slurmFile.resolveSibling(pattern))) {
                if (!Files.isRegularFile(file)) {
                    return Finding.failed(
                            hook.setting, file + " is not a file", "install it, or correct " + hook.setting);
                }
                String text = Files.isReadable(file) ? text(file) : "";
                if (text.contains(ROUTES) || text.contains("jobtally")) {
                    return judge(hook, file, text);
                }
            }
        }
        return Finding.warning(
                hook.setting,
                "jobtally's hook is not installed, so " + hook.without,
                "point " + hook.setting + " in slurm.conf at the script " + hook.script + ", or call it from yours");
    }

    private Finding judge(Hook hook, Path file, String text) throws IOException {
        String check = hook.setting;
        if (!Files.isExecutable(file)) {
            return Finding.failed(check, file + " is not executable", "chmod 755 " + file);
        }
        if (text.contains("\r\n") || !text.startsWith("#!")) {
            return Finding.failed(
                    check, file + " has DOS line ends or does not start with #!", "save it as plain Unix text");
        }
        Path closed = hook.runsAsRoot ? null : Access.closedToOthers(file, Access.READ | Access.EXECUTE);
        if (closed != null) {
            return Finding.failed(check, "users cannot run " + file + ", so their tasks fail", "chmod o+rx " + closed);
        }
        Path settings = file.resolveSibling("hooks.env");
        for (Path sourced : Files.exists(settings) ? List.of(file, settings) : List.of(file)) {
            Path open = Access.openToChange(sourced);
            if (open != null) {
                return Finding.failed(
                        check, "others can change " + sourced + ", which runs in every job", "chmod go-w " + open);
            }
        }
        if (!text.contains(ROUTES)) {
            return Finding.ok(check, file + " is the site's own and mentions jobtally");
        }
        if (!text.contains(ROUTES + hook.script)) {
            return Finding.failed(check, file + " is another of the hooks", "point " + check + " at " + hook.script);
        }
        return judgeSettings(hook, file, settings);
    }

    private Finding judgeSettings(Hook hook, Path file, Path settings) throws IOException {
        String check = hook.setting;
        String text = Files.isReadable(settings) ? text(settings) : "";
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

    private static String text(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return new String(in.readNBytes(MAX_SCRIPT_BYTES), StandardCharsets.UTF_8);
        }
    }
}
