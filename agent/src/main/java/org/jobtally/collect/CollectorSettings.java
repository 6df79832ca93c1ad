package org.jobtally.collect;

import java.util.List;
import java.util.Set;
import org.jobtally.collect.naming.CommandRules;
import org.jobtally.collect.naming.Subcommands;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.Key;

/** How commands are named, and which of them only start others. */
public record CollectorSettings(CommandRules rules, Set<String> launchers) {
    private static final List<String> LAUNCHERS = List.of(
            "sh",
            "bash",
            "zsh",
            "ksh",
            "csh",
            "tcsh",
            "fish",
            "srun",
            "mpirun",
            "mpiexec",
            "mpiexec.hydra",
            "hydra_pmi_proxy",
            "orterun",
            "orted",
            "prterun",
            "prte",
            "prted",
            "time",
            "timeout",
            "xargs",
            "flock",
            "sudo",
            "jobtally");

    public static final CollectorSettings DEFAULT = new CollectorSettings(CommandRules.BUILT_IN, Set.copyOf(LAUNCHERS));

    private static final Key<List<CommandRules.Rule>> RULES = Key.textList(
                    "commands.rules",
                    List.of(),
                    "Rules such as \"vasp_.*=vasp\": an executable or process whose whole name matches the pattern counts as that command.")
            .map(rules -> rules.stream().map(CommandRules.Rule::parse).toList());
    private static final Key<Subcommands> SUBCOMMANDS = Key.textList(
                    "commands.subcommands",
                    Subcommands.TOOLS,
                    "Patterns for the commands and scripts whose first argument is kept, if it is a plain word: samtools sort.")
            .map(Subcommands::new);
    private static final Key<List<String>> LAUNCHER_NAMES = Key.textList(
            "commands.launchers",
            LAUNCHERS,
            "Commands that are charged with waste only while nothing else runs, as is any process that waits for its child.");

    public static final List<Key<?>> KEYS = List.of(RULES, SUBCOMMANDS, LAUNCHER_NAMES);

    public static CollectorSettings from(Config config) {
        return new CollectorSettings(
                new CommandRules(config.get(RULES), config.get(SUBCOMMANDS)), Set.copyOf(config.get(LAUNCHER_NAMES)));
    }
}
