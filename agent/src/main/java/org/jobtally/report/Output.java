package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.store.WasteTable;

/** One {@link Format}: writes each kind of report as UTF-8, and leaves the stream open. */
interface Output {
    void write(JobReport job, OutputStream out) throws IOException;

    void write(GroupReport group, OutputStream out) throws IOException;

    void write(WasteTable waste, OutputStream out) throws IOException;
}
