package org.jobtally.cli.run;

import java.io.IOException;
import java.io.OutputStream;
import org.jobtally.model.NodeRecord;
import org.jobtally.server.runs.Ending;

/** Accounts one command, which it releases once it is ready. */
interface Observer {

    /** The job's record, once its command has ended. */
    NodeRecord finish(Ending ending) throws IOException;

    /** Writes the processes of the finished job as JSON lines. It throws, at the end, if any were lost. */
    void writeRows(NodeRecord record, OutputStream out) throws IOException;
}
