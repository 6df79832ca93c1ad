package org.jobtally.cli;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import org.jobtally.report.OutputFile;
import org.jobtally.report.Terminal;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a reading command writes. */
final class Destination {
    @Option(names = "--output", paramLabel = "FILE", order = 50, description = "Write into this file, not to stdout.")
    private @Nullable Path output;

    interface Content {
        void write(OutputStream out, boolean colour) throws IOException;
    }

    /** Whether it is a terminal that can be cleared. */
    boolean isScreen() {
        return output == null && Terminal.isOn(1) && !"dumb".equals(System.getenv("TERM"));
    }

    /** A reader that leaves early, as {@code head} does, is no failure. */
    void write(Content content) {
        try {
            OutputFile opened = output == null ? OutputFile.stdout() : OutputFile.open(output, output.toString());
            opened.write(out -> content.write(out, output == null && Terminal.takesColour(1)));
        } catch (IOException e) {
            if (!String.valueOf(e.getMessage()).endsWith(": Broken pipe")) {
                throw CommandFailure.failed(String.valueOf(e.getMessage()));
            }
        }
    }
}
