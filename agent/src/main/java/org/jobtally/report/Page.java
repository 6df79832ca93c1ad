package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.List;
import org.jobtally.model.CommandUse;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.JobReport;
import org.jobtally.store.WasteTable;
import org.jobtally.support.Amounts;

/** What a report says, apart from how it looks. Every text is raw, and may be a job owner's. */
public interface Page extends Output {
    enum Tone {
        /** The answer. */
        STRONG,
        PLAIN,
        WARNING,
        /** Help in reading. */
        QUIET
    }

    /** Starts a block. A terminal shows only a blank line. */
    void section(String title);

    void say(Tone tone, String sentences);

    /** Sentences that end in options to paste, which must stay in one piece. */
    void advise(String sentences, String options);

    /** One of a list of labelled facts. */
    void fact(String label, String sentences);

    void table(Table table);

    void chart(Chart chart);

    /** The spread of the processes' peaks, where there is room for it. */
    void peaks(List<CommandUse> commands);

    /** The most rows that a table should have. One more stands for the rest, which JSON and CSV have. */
    int mostRows();

    /** Everything so far. A terminal shows no title. */
    String finish(String title);

    /** Facts under one label. */
    default void facts(String label, List<String> lines) {
        for (int i = 0; i < lines.size(); i++) {
            fact(i == 0 ? label : "", lines.get(i));
        }
    }

    @Override
    default void write(JobReport job, OutputStream out) throws IOException {
        JobPage.write(job, Instant.now(), this);
        out.write(finish("Job " + job.displayId()).getBytes(StandardCharsets.UTF_8));
    }

    @Override
    default void write(GroupReport group, OutputStream out) throws IOException {
        GroupPage.write(group, this);
        out.write(finish(Amounts.count(group.jobs().size(), "job")).getBytes(StandardCharsets.UTF_8));
    }

    @Override
    default void write(WasteTable waste, OutputStream out) throws IOException {
        WastePage.write(waste, this);
        out.write(finish(WastePage.title(waste)).getBytes(StandardCharsets.UTF_8));
    }
}
