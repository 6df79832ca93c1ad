package org.jobtally.store.archive;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.attribute.BasicFileAttributes;
import java.time.Instant;
import java.time.temporal.ChronoField;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.jobtally.model.JobIdentity;
import org.jobtally.model.NodeRecord;
import org.jobtally.model.merge.Plausibility;
import org.jobtally.store.NodeWaste;
import org.jobtally.store.Resource;
import org.jspecify.annotations.Nullable;

/**
 * One record's {@link NodeWaste} for every resource, as bytes: JSON would cost most of what the index saves.
 *
 * @param size of the record's file when it was read, as is its time
 */
record IndexEntry(String name, long size, long modifiedNanos, ByteBuffer body) {
    static IndexEntry of(String name, BasicFileAttributes file, NodeRecord record) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        DataOutputStream out = new DataOutputStream(bytes);
        NodeWaste node = NodeWaste.of(record, Resource.MEMORY);
        write(record.cluster(), out);
        write(record.jobId(), out);
        out.writeInt(record.attempt());
        write(record.user(), out);
        write(node.node(), out);
        out.writeLong(node.end().getEpochSecond());
        out.writeInt(node.end().get(ChronoField.NANO_OF_SECOND));
        write(node.displayId(), out);
        write(node.account(), out);
        out.writeInt(node.nodeCount());
        out.writeBoolean(node.complete());
        for (Resource resource : Resource.values()) {
            NodeWaste.Unused unused = NodeWaste.of(record, resource).unused();
            write(unused.standing().name(), out);
            out.writeDouble(unused.wastedSeconds());
            out.writeDouble(unused.requestedSeconds());
            out.writeInt(unused.charges().size());
            for (NodeWaste.Charge charge : unused.charges()) {
                write(charge.command(), out);
                out.writeDouble(charge.wastedSeconds());
            }
        }
        return new IndexEntry(name, file.size(), modifiedNanos(file), ByteBuffer.wrap(bytes.toByteArray()));
    }

    /** Here and in {@link #waste}, bytes that are no entry give a {@link RuntimeException}. */
    static IndexEntry read(ByteBuffer in) {
        return new IndexEntry(text(in), in.getLong(), in.getLong(), take(in, in.getInt()));
    }

    void writeTo(DataOutputStream out) throws IOException {
        write(name, out);
        out.writeLong(size);
        out.writeLong(modifiedNanos);
        out.writeInt(body.limit());
        out.write(body.array(), body.arrayOffset(), body.limit());
    }

    boolean isOf(BasicFileAttributes file) {
        return file.isRegularFile() && file.size() == size && modifiedNanos(file) == modifiedNanos;
    }

    /** The owner can write anything here, so the uid is the directory's, and names and figures are checked again. */
    NodeWaste waste(UserDirectory owner, Resource wanted) throws IOException {
        ByteBuffer in = body.duplicate();
        return new NodeWaste(
                new JobIdentity(text(in), text(in), in.getInt(), owner.uid, owner.trustedName(optionalText(in))),
                text(in),
                Instant.ofEpochSecond(in.getLong(), in.getInt()),
                text(in),
                optionalText(in),
                in.getInt(),
                in.get() != 0,
                unused(in, wanted));
    }

    private static NodeWaste.Unused unused(ByteBuffer in, Resource wanted) {
        for (Resource resource : Resource.values()) {
            if (resource.compareTo(wanted) < 0) {
                unused(in);
            }
        }
        return unused(in);
    }

    private static NodeWaste.Unused unused(ByteBuffer in) {
        NodeWaste.Standing standing = NodeWaste.Standing.valueOf(text(in));
        double wasted = amount(in);
        double requested = amount(in);
        List<NodeWaste.Charge> charges = new ArrayList<>();
        for (int left = in.getInt(); left > 0; left--) {
            charges.add(new NodeWaste.Charge(text(in), amount(in)));
        }
        return new NodeWaste.Unused(standing, wasted, requested, charges);
    }

    private static double amount(ByteBuffer in) {
        double amount = in.getDouble();
        if (!Plausibility.isAmount(amount)) {
            throw new IllegalArgumentException("an impossible figure");
        }
        return amount;
    }

    private static void write(@Nullable String text, DataOutputStream out) throws IOException {
        byte[] bytes = text == null ? new byte[0] : text.getBytes(StandardCharsets.UTF_8);
        out.writeInt(text == null ? -1 : bytes.length);
        out.write(bytes);
    }

    private static String text(ByteBuffer in) {
        return Objects.requireNonNull(optionalText(in));
    }

    private static @Nullable String optionalText(ByteBuffer in) {
        int length = in.getInt();
        if (length < 0) {
            return null;
        }
        int start = in.position();
        in.position(start + length);
        return new String(in.array(), in.arrayOffset() + start, length, StandardCharsets.UTF_8);
    }

    private static ByteBuffer take(ByteBuffer in, int length) {
        ByteBuffer part = in.slice(in.position(), length);
        in.position(in.position() + length);
        return part;
    }

    private static long modifiedNanos(BasicFileAttributes file) {
        return file.lastModifiedTime().to(TimeUnit.NANOSECONDS);
    }
}
