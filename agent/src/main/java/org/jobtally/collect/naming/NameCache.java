package org.jobtally.collect.naming;

import org.jobtally.netlink.TaskstatsRecord;
import org.jspecify.annotations.Nullable;

/** Process names by their 16 bytes in a record, so that a name seen before costs no allocation. */
public final class NameCache {
    private static final int SLOT_BITS = 10;

    public record Name(long head, long tail, String processName, String command) {}

    private final CommandRules rules;
    private final @Nullable Name[] slots = new Name[1 << SLOT_BITS];

    public NameCache(CommandRules rules) {
        this.rules = rules;
    }

    public Name get(long head, long tail) {
        int slot = (int) (((head * 31 + tail) * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - SLOT_BITS));
        Name name = slots[slot];
        if (name == null || name.head() != head || name.tail() != tail) {
            String text = TaskstatsRecord.nameOf(head, tail);
            name = new Name(head, tail, text, rules.ofName(text));
            slots[slot] = name;
        }
        return name;
    }
}
