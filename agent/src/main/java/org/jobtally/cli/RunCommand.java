package org.jobtally.cli;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.jobtally.cli.run.Inheritance;
import org.jobtally.cli.run.JobRun;
import org.jobtally.model.advice.MemoryFloor;
import org.jobtally.report.Format;
import org.jobtally.report.Terminal;
import org.jobtally.sensor.gpu.GpuRequest;
import org.jobtally.server.runs.RunRequest;
import org.jobtally.support.SafeText;
import org.jobtally.support.Sizes;
import org.jobtally.support.SlurmTime;
import org.jobtally.support.config.Config;
import org.jobtally.support.config.SiteKeys;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "run",
        description = "Runs a command as a job, and reports which of its programs wasted how much memory.",
        showEndOfOptionsDelimiterInUsageHelp = true,
        sortOptions = false,
        sortSynopsis = false,
        footer = {
            "",
            "Streams, signals and the exit code are the command's own. Exact figures need",
            "sudo or a running agent. Under sudo, the command runs as the invoking user.",
            "",
            "Example:",
            "  sudo jobtally run --mem 8G --cpus 2 -- examples/pipeline.sh"
        })
final class RunCommand implements Callable<Integer> {
    @Option(
            names = "--mem",
            paramLabel = "SIZE",
            description = "The memory request to judge against, such as 8G or 8000M. It limits nothing.")
    private @Nullable String mem;

    @Option(names = "--cpus", paramLabel = "N", description = "The CPU request to judge against. It limits nothing.")
    private @Nullable Integer cpus;

    @Option(
            names = "--gpus",
            paramLabel = "LIST",
            description = "The GPUs to judge against, by their indexes in nvidia-smi, such as 0,1. It limits nothing.")
    private @Nullable String gpus;

    @Option(
            names = "--time",
            paramLabel = "LIMIT",
            description = "The time limit to judge against, such as 90 (minutes) or 1:30:00. It limits nothing.")
    private @Nullable String time;

    @Option(names = "--format", paramLabel = "FORMAT", description = "text (the default), json, csv or html.")
    private Format format = Format.TEXT;

    @Option(names = "--output", paramLabel = "FILE", description = "Write the report here, not on stderr.")
    private @Nullable String output;

    @Option(names = "--processes", paramLabel = "FILE", description = "Write every process here, as JSON lines.")
    private @Nullable String processes;

    @Option(
            names = "--socket",
            paramLabel = "PATH",
            description = "The agent's socket, used without root. Default: $JOBTALLY_SOCKET, else the config's.")
    private @Nullable Path socket;

    @Parameters(paramLabel = "CMD", description = "The command and its arguments.")
    private List<String> command = List.of();

    @Override
    public Integer call() {
        if (command.isEmpty()) {
            throw CommandFailure.usage("run needs a command, as in: jobtally run --mem 8G -- ./pipeline.sh");
        }
        if (cpus != null && (cpus < 1 || cpus > RunRequest.MAX_CPUS)) {
            throw CommandFailure.usage("--cpus must be from 1 to " + RunRequest.MAX_CPUS + ", not " + cpus);
        }
        if (gpus != null
                && GpuRequest.of(gpus, GpuRequest.Source.USER).indexes().isEmpty()) {
            throw CommandFailure.usage("--gpus takes indexes below " + GpuRequest.MAX_GPUS
                    + ", such as 0 or 0,2-3, not '" + SafeText.forTerminal(gpus) + "'");
        }
        Long memoryBytes = memoryBytes();
        Long seconds = seconds();
        String inherited = System.getenv("JOBTALLY_SOCKET");
        // There is no --config, since under sudo root would read a file of the caller's choice.
        Config config = Config.site(null)
                .with(SiteKeys.SOCKET, "".equals(inherited) ? null : inherited)
                .with(SiteKeys.SOCKET, socket);
        MemoryFloor.configure(config);
        try {
            Inheritance given = Inheritance.ofThisProcess();
            return new JobRun(
                            given,
                            given.lastArguments(command.size()),
                            memoryBytes,
                            cpus,
                            gpus,
                            seconds,
                            format,
                            output == null && Terminal.takesColour(2),
                            output == null ? null : given.optionValue(output),
                            processes == null ? null : given.optionValue(processes),
                            config)
                    .execute();
        } catch (IOException e) {
            throw CommandFailure.failed(String.valueOf(e.getMessage()));
        }
    }

    private @Nullable Long seconds() {
        try {
            return time == null ? null : SlurmTime.parse(time);
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage("--time: " + e.getMessage());
        }
    }

    /** Zero is no request, as it is no limit in Slurm. */
    private @Nullable Long memoryBytes() {
        try {
            long bytes = mem == null ? 0 : Sizes.parse(mem);
            return bytes == 0 ? null : bytes;
        } catch (IllegalArgumentException e) {
            throw CommandFailure.usage("--mem: " + e.getMessage());
        }
    }
}
