package org.jobtally.store.clickhouse;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import org.jobtally.model.JobId;
import org.jobtally.model.NodeRecord;
import org.jspecify.annotations.Nullable;

/**
 * A record with the ids that its rows carry. Both include the owner, so that a record that one user wrote into an
 * archive never replaces another's.
 *
 * @param recordId one node's record
 * @param attemptId one attempt of a job, on all its nodes
 */
record KeyedRecord(NodeRecord record, String jobKey, long recordId, long attemptId) {

    /** A step, command or process of a record. */
    record Part<T>(KeyedRecord job, T value) {}

    static KeyedRecord of(NodeRecord record) {
        return new KeyedRecord(
                record,
                JobId.keyOf(record.jobId()),
                hash(record.cluster(), record.jobId(), record.uid(), record.node(), record.start()),
                hash(record.cluster(), record.jobId(), record.uid(), record.attempt()));
    }

    /** 63 bits of SHA-256. Stored rows depend on it: it must never change. */
    private static long hash(@Nullable Object... parts) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            for (Object part : parts) {
                byte[] bytes = String.valueOf(part).getBytes(StandardCharsets.UTF_8);
                digest.update(
                        ByteBuffer.allocate(Integer.BYTES).putInt(bytes.length).array());
                digest.update(bytes);
            }
            return ByteBuffer.wrap(digest.digest()).getLong() >>> 1;
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }
}
