package org.jobtally.report;

import java.io.IOException;
import java.io.OutputStream;
import org.jobtally.model.advice.Advice;
import org.jobtally.model.merge.GroupReport;
import org.jobtally.model.merge.Imbalance;
import org.jobtally.model.merge.JobReport;
import org.jobtally.store.WasteTable;
import org.jobtally.support.Json;
import org.jspecify.annotations.Nullable;

/** The model's values as they are, but for those that JSON gives in words. */
final class JsonOutput implements Output {
    private record WordedJob(JobReport job, @Nullable String cause) {}

    @Override
    public void write(JobReport job, OutputStream out) throws IOException {
        Json.writePretty(job, JsonOutput::worded, out);
    }

    @Override
    public void write(GroupReport group, OutputStream out) throws IOException {
        Json.writePretty(group, JsonOutput::worded, out);
    }

    @Override
    public void write(WasteTable waste, OutputStream out) throws IOException {
        Json.writePretty(waste.toJson(), out);
    }

    private static Object worded(Object value) {
        if (value instanceof JobReport job) {
            return new WordedJob(job, CauseText.of(job));
        }
        if (value instanceof Advice advice) {
            return AdviceText.of(advice);
        }
        return value instanceof Imbalance imbalance ? JobTables.words(imbalance) : value;
    }
}
