package org.jobtally.report;

import java.util.List;
import org.jobtally.model.CommandUse;
import org.jobtally.model.Timeline;
import org.jobtally.model.merge.JobReport;

/** What a report says, apart from how it looks. Every text is raw, and may be a job owner's. */
interface Page {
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

    void timeline(JobReport job, Timeline timeline);

    /** The spread of the processes' peaks, where there is room for it. */
    void peaks(List<CommandUse> commands);

    /** The most rows that a table should have. */
    int mostRows();

    /** Everything so far. */
    String finish();
}
