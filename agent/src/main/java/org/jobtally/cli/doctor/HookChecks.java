package org.jobtally.cli.doctor;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jobtally.scheduler.Glob;
import org.jobtally.scheduler.SlurmConf;
import org.jspecify.annotations.Nullable;

/** Whether Slurm runs the four hooks, and the site's own scripts with them. If not, the lines that make it do so. */
final class HookChecks {
    private final SlurmConf slurm;
    private final Path slurmFile;
    private final BooleanSupplier severalPrologs;
    private final HookScriptChecks scripts;

    HookChecks(SlurmConf slurm, Path slurmFile, Path socket, BooleanSupplier severalPrologs) {
        this.slurm = slurm;
        this.slurmFile = slurmFile.toAbsolutePath();
        this.severalPrologs = severalPrologs;
        scripts = new HookScriptChecks(slurm, socket);
    }

    List<Finding> run() throws IOException {
        List<Finding> findings = new ArrayList<>();
        for (SlurmHook hook : SlurmHook.values()) {
            findings.add(check(hook));
        }
        return findings;
    }

    private Finding check(SlurmHook hook) throws IOException {
        List<Path> named = slurm.all(hook.setting).stream()
                .filter(value -> !value.isEmpty())
                .map(slurmFile::resolveSibling)
                .toList();
        boolean allRun = hook.runsAsRoot && !named.isEmpty() && severalPrologs.getAsBoolean();
        int ignored = allRun ? 0 : Math.max(0, named.size() - 1);
        List<Path> used = named.subList(ignored, named.size());
        for (Path file : files(hook, used)) {
            if (!Files.isRegularFile(file)) {
                return Finding.failed(hook.setting, file + " is not a file", "install it, or correct " + hook.setting);
            }
            if (HookScriptChecks.isOurs(file)) {
                Finding displaced = ignored == 0 ? null : displaced(hook, file, named.get(ignored - 1));
                return displaced != null ? displaced : scripts.judge(hook, file);
            }
            Path called = calledBy(file, hook);
            if (called != null) {
                Finding ofCaller = scripts.cannotRun(hook, file);
                return ofCaller != null ? ofCaller : scripts.judge(hook, called);
            }
        }
        boolean overridden = files(hook, named).stream().anyMatch(HookScriptChecks::isOurs);
        String cause = overridden
                ? "only the last " + hook.setting + " line counts, and jobtally's is not it"
                : "jobtally's hook is not installed";
        return Finding.warning(
                hook.setting, cause + ", so " + hook.without, installation(hook, allRun ? List.of() : used));
    }

    /** Slurm expands a pattern only for the hooks that run as root. */
    private static List<Path> files(SlurmHook hook, List<Path> named) throws IOException {
        List<Path> files = new ArrayList<>();
        for (Path path : named) {
            files.addAll(hook.runsAsRoot ? Glob.expand(path) : List.of(path));
        }
        return files;
    }

    /** Our script, if the site's names it outside a comment. */
    private static @Nullable Path calledBy(Path siteScript, SlurmHook hook) {
        Matcher call = Pattern.compile("(?m)^[^#\\n]*?(/[\\w./-]*/" + hook.script + ")(?![\\w./-])")
                .matcher(HookScriptChecks.text(siteScript));
        return call.results()
                .map(found -> Path.of(found.group(1)))
                .filter(HookScriptChecks::isOurs)
                .findFirst()
                .orElse(null);
    }

    private @Nullable Finding displaced(SlurmHook hook, Path ours, Path earlier) throws IOException {
        List<Path> chained = new ArrayList<>();
        for (Path link : Glob.expand(Path.of(ours + ".d/*"))) {
            chained.add(Files.exists(link) ? link.toRealPath() : link);
        }
        List<Path> lost = new ArrayList<>();
        for (Path file : files(hook, List.of(earlier))) {
            if (Files.exists(file) && !HookScriptChecks.isOurs(file) && !chained.contains(file.toRealPath())) {
                lost.add(file);
            }
        }
        return lost.isEmpty()
                ? null
                : Finding.failed(
                        hook.setting,
                        "only the last " + hook.setting + " line counts, so the site's " + earlier + " no longer runs",
                        "have jobtally's hook run it. On every node:" + links(lost, ours));
    }

    /** {@code used} is the line that a new one would override, if any. */
    private static String installation(SlurmHook hook, List<Path> used) throws IOException {
        Path ours = hook.installed();
        String line = "\n" + hook.setting + "=" + ours;
        if (used.isEmpty()) {
            return "once every node has the package, add this to slurm.conf and run scontrol reconfigure:" + line;
        }
        Path site = used.get(0);
        String pattern = String.valueOf(site.getFileName());
        String name = pattern.replaceFirst("\\*", "jobtally").replace("*", "");
        if (hook.runsAsRoot
                && pattern.contains("*")
                && FileSystems.getDefault().getPathMatcher("glob:" + pattern).matches(Path.of(name))) {
            return "put it among the site's scripts. On every node:\nprintf '#!/bin/sh\\nexec " + ours
                    + "\\n' | install /dev/stdin " + quoted(site.resolveSibling(name));
        }
        return "jobtally's hook can run the site's own. Make the link on every node, then put the second line in place of"
                + " slurm.conf's and run scontrol reconfigure:" + links(files(hook, used), ours) + line;
    }

    private static String links(List<Path> siteScripts, Path ours) {
        StringBuilder command = new StringBuilder("\nln -s");
        siteScripts.forEach(script -> command.append(' ').append(quoted(script)));
        return command + " " + quoted(Path.of(ours + ".d")) + "/";
    }

    private static String quoted(Path path) {
        String text = path.toString();
        return text.matches("[\\w./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
    }
}
