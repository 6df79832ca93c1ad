package org.jobtally.cli;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jobtally.support.Log;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** The entry point. It loads only the command that was named, and picocli only where {@link PlainArguments} will not do. */
public final class Main {
    private static final List<String> COMMANDS = List.of(
            "jobs", "run", "report", "processes", "tasks", "waste", "advise", "agent", "doctor", "import", "index");

    private Main() {}

    public static void main(String[] args) {
        if (args.length > 0) {
            WarmUp.startFor(args[0]);
        }
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
            Log.error("the thread " + thread.getName() + " failed", failure);
            Log.flush();
        });
        int exitCode = execute(args);
        Log.flush();
        System.exit(exitCode);
    }

    private static int execute(String[] args) {
        if (args.length == 0) {
            commandLine().usage(System.err);
            return 2;
        }
        String name = args[0];
        Callable<Integer> command = PlainArguments.parse(name, List.of(args).subList(1, args.length));
        if (command == null) {
            return commandLine(COMMANDS.contains(name) ? List.of(name) : COMMANDS)
                    .execute(args);
        }
        try {
            return command.call();
        } catch (Exception e) {
            return Failures.exitCode(name, e);
        }
    }

    /** Every command, for the man pages and the shell completion. */
    static CommandLine commandLine() {
        return commandLine(COMMANDS);
    }

    private static CommandLine commandLine(List<String> commands) {
        CommandSpec spec = CommandSpec.create()
                .name("jobtally")
                .version("jobtally " + version())
                .mixinStandardHelpOptions(commands.size() > 1);
        spec.usageMessage()
                .description("Shows which programs of a job wasted how much memory, from the kernel's exit records.")
                .synopsisSubcommandLabel("COMMAND")
                .footer(
                        "",
                        "Start with your own jobs:",
                        "  jobtally jobs",
                        "",
                        "Or measure one command:",
                        "  sudo jobtally run --mem 8G --cpus 2 -- ./pipeline.sh",
                        "",
                        "Each command has its own --help.");
        CommandLine line = new CommandLine(spec);
        for (String name : commands) {
            String type = "org.jobtally.cli." + Character.toUpperCase(name.charAt(0)) + name.substring(1) + "Command";
            try {
                CommandLine command = new CommandLine(Class.forName(type));
                command.getCommandSpec()
                        .addOption(OptionSpec.builder("-h", "--help")
                                .usageHelp(true)
                                .order(Integer.MAX_VALUE)
                                .description("Show this help.")
                                .build());
                // What follows run's own options belongs to the command that it starts.
                line.addSubcommand(name, command.setStopAtPositional(name.equals("run")));
            } catch (ClassNotFoundException e) {
                throw new IllegalStateException("the build lacks " + type, e);
            }
        }
        line.setExpandAtFiles(false).setCaseInsensitiveEnumValuesAllowed(true);
        Failures failures = new Failures();
        return line.setParameterExceptionHandler(failures).setExecutionExceptionHandler(failures);
    }

    static String version() {
        return Objects.requireNonNullElse(Main.class.getPackage().getImplementationVersion(), "unreleased");
    }
}
