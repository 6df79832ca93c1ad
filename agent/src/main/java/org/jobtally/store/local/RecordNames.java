package org.jobtally.store.local;

import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jobtally.model.Fact;
import org.jobtally.model.JobDetails;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jspecify.annotations.Nullable;

/**
 * Where a job's files lie in a {@link RecordDirectory}: {@code BUCKET/JOB,CLUSTER,NODE,START.json}. A lookup lists one bucket,
 * however many jobs there are.
 */
public final class RecordNames {
    public static final String RECORD = ".json";
    public static final String ROWS = ".rows";
    /** A running job's figures in the archive. */
    public static final String LIVE = ".live";
    /** An empty file, {@code FAMILY,INDEX,JOB.member}, that leads from an array's id, a heterogeneous id or a SLUID to one job. */
    public static final String MEMBER = ".member";

    static final String SEPARATOR = ",";

    private static final int JOBS_PER_BUCKET_DIGITS = 3;

    /** Past it, the end of an id or name is replaced by a hash. */
    private static final int MAX_PART_CHARS = 64;

    private RecordNames() {}

    /** The name that identifies a record, without a suffix. */
    public static String stem(NodeRecord record) {
        long startMicros =
                record.start().getEpochSecond() * 1_000_000 + record.start().get(ChronoField.MICRO_OF_SECOND);
        return String.join(
                SEPARATOR,
                part(record.jobId()),
                part(record.cluster()),
                part(record.node()),
                Long.toString(startMicros));
    }

    public static String stem(String name) {
        int dot = name.lastIndexOf('.');
        return dot < 0 ? name : name.substring(0, dot);
    }

    /** The job's start as a file's name gives it; null for a member file or a foreign one. */
    public static @Nullable Instant start(String name) {
        String[] parts = stem(name).split(SEPARATOR, -1);
        return parts.length == 4 && parts[3].matches("\\d{1,18}")
                ? Instant.EPOCH.plus(Long.parseLong(parts[3]), ChronoUnit.MICROS)
                : null;
    }

    /** The member files of a record: one for each id that it has beside its own. */
    public static List<String> members(NodeRecord record) {
        JobDetails details = record.details();
        List<String> names = new ArrayList<>();
        if (details.arrayJobId() != null) {
            names.add(member(details.arrayJobId(), details.arrayTaskId(), record.jobId()));
        }
        if (details.hetJobId() != null) {
            names.add(member(details.hetJobId(), details.hetJobOffset(), record.jobId()));
        }
        String sluid = details.get(Fact.SLUID);
        if (sluid != null) {
            names.add(member(sluid, null, record.jobId()));
        }
        return names;
    }

    private static String member(String family, @Nullable Object index, String jobId) {
        return String.join(SEPARATOR, part(family), part(Objects.toString(index, "")), part(jobId)) + MEMBER;
    }

    /** The directory of a file, from the id that starts its name: the thousands of a number, or else a hash. */
    public static String bucket(String name) {
        String id = firstPart(name);
        if (id.isEmpty() || !Character.isDigit(id.charAt(0))) {
            return "x" + HexFormat.of().toHexDigits((byte) id.hashCode());
        }
        String number = JobId.keyOf(id);
        int thousands = number.length() - JOBS_PER_BUCKET_DIGITS;
        return thousands <= 0 ? "0" : number.substring(0, thousands);
    }

    static String firstPart(String name) {
        int end = name.indexOf(SEPARATOR);
        return end < 0 ? name : name.substring(0, end);
    }

    /** Any text as a short, plain part of a file name. */
    static String part(String text) {
        StringBuilder name = new StringBuilder();
        for (byte b : text.getBytes(StandardCharsets.UTF_8)) {
            boolean alphanumeric = b > 0 && Character.isLetterOrDigit(b);
            if (alphanumeric || (name.length() > 0 && (b == '-' || b == '_' || b == '.'))) {
                name.append((char) b);
            } else {
                name.append('%').append(HexFormat.of().toHexDigits(b));
            }
        }
        if (name.length() <= MAX_PART_CHARS) {
            return name.toString();
        }
        String hash = HexFormat.of().toHexDigits(text.hashCode());
        return name.substring(0, MAX_PART_CHARS - hash.length()) + hash;
    }
}
