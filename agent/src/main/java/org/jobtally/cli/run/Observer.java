package org.jobtally.cli.run;

import java.io.IOException;
import java.io.OutputStream;
import org.jobtally.model.NodeRecord;

/** Accounts one command, from before it is released. */
interface Observer {

    /** The job's record, once its command has ended. */
    NodeRecord finish(Ending ending) throws IOException;

    /** Writes the processes of the finished job as JSON lines. It throws, at the end, if any were lost. */
    void writeRows(NodeRecord record, OutputStream out) throws IOException;
}
