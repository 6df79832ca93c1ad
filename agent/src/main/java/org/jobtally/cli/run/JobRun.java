package org.jobtally.cli.run;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntPredicate;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.Merge;
import org.jobtally.report.Format;
import org.jobtally.report.OutputFile;
import org.jobtally.report.Reports;
import org.jobtally.sensor.gpu.GpuConnection;
import org.jobtally.server.runs.Ending;
import org.jobtally.server.runs.RunRequest;
import org.jobtally.support.Futures;
import org.jobtally.support.Log;
import org.jobtally.support.config.Config;
import org.jspecify.annotations.Nullable;

/**
 * One run of a command, from its start to its report.
 *
 * @param output the report's file; null for stderr
 * @param processes the process rows' file, if they are wanted
 */
public record JobRun(
        Inheritance given,
        List<RawText> command,
        @Nullable Long memoryBytes,
        @Nullable Integer cpus,
        @Nullable String gpus,
        @Nullable Long seconds,
        Format format,
        boolean colour,
        @Nullable RawText output,
        @Nullable RawText processes,
        Config config) {

    private static final int SET_DUMPABLE = 4;

    /** For another thread to call early, since the first native call is slow. */
    public static void bindNativeCalls() {
        Posix.GETEUID.call();
    }

    /**
     * Returns the command's exit code, or ends this process by the signal that ended the command.
     *
     * @throws IOException only before the command has begun
     */
    public int execute() throws IOException {
        CompletableFuture<Observers> starting = Observers.start(config);
        Invoker invoker = Invoker.of(given);
        CommandSearch.Missing missing = CommandSearch.check(command.get(0), given.variable("PATH"), invoker);
        if (missing != null) {
            Log.info(missing.message());
            return missing.exitCode();
        }
        OutputFile report = output == null ? OutputFile.stderr() : invoker.open(output);
        OutputFile rows = processes == null ? null : invoker.open(processes);
        if (output != null
                && processes != null
                && report.isReplaced()
                && OutputFile.isSame(output.toPath(), processes.toPath())) {
            Log.info("--output and --processes name the same file");
            return 2;
        }
        String name = command.get(0).toString();
        RunRequest request = new RunRequest(
                name.substring(name.lastIndexOf('/') + 1), memoryBytes, cpus, gpus, seconds, rows != null);

        Ending ending;
        boolean written;
        try (Observers observers = Futures.await(starting, "starting to listen");
                Child child = Child.start(command, given, invoker);
                SignalRelay relay = new SignalRelay(child)) {
            // An earlier run's files must not pass for this one's, should it be killed.
            report.empty();
            if (rows != null) {
                rows.empty();
            }
            IntPredicate readsGpus = pid -> gpus != null && GpuConnection.isHelper(pid);
            Observer observer = observers.attach(child, request, invoker.uid(), readsGpus.or(relay::isProbe));
            ending = child.awaitEnd(readsGpus);
            written = write(observer, ending, invoker, report, rows, relay);
        }
        if (ending.signal() != 0) {
            dieBy(ending.signal());
        }
        // A script that reads the report must not take its absence for success.
        return ending.exitCode() == 0 && !written && (output != null || processes != null) ? 1 : ending.exitCode();
    }

    private boolean write(
            Observer observer,
            Ending ending,
            Invoker invoker,
            OutputFile report,
            @Nullable OutputFile rows,
            SignalRelay relay) {
        try {
            NodeRecord record = ending.raisePeak(observer.finish(ending)).withUser(invoker.name());
            relay.obeyLaterSignals();
            report.write(out -> {
                if (colour) {
                    // Sets the report off from the command's output, or from the ^C.
                    out.write('\n');
                }
                Reports.write(format, Merge.of(List.of(record)), out, colour);
            });
            if (rows != null) {
                rows.write(out -> observer.writeRows(record, out));
            }
            return true;
        } catch (IOException e) {
            Log.info(String.valueOf(e.getMessage()));
            return false;
        }
    }

    /** A shell breaks out of a loop on Ctrl-C only if its child died of the signal. */
    private static void dieBy(int signal) {
        Log.flush();
        // Any core file is to be the command's.
        Posix.PRCTL.call(SET_DUMPABLE, 0);
        Posix.SIGNAL.call(signal, Posix.SIG_DFL);
        Posix.KILL.call((int) ProcessHandle.current().pid(), signal);
    }
}
