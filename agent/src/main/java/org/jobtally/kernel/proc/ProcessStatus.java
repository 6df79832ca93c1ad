package org.jobtally.kernel.proc;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jobtally.support.CpuList;
import org.jspecify.annotations.Nullable;

/** One reading of {@code /proc/PID/status}. The kernel escapes newlines in the name, so no process can forge a line. */
public final class ProcessStatus {
    private final String text;
    private final int ppid;
    private final long uid;
    private final long effectiveUid;

    private ProcessStatus(String text) {
        this.text = "\n" + text;
        List<Long> uids = numbers("Uid");
        uid = uids.get(0);
        effectiveUid = uids.get(1);
        ppid = numbers("PPid").get(0).intValue();
    }

    /** Null for the empty or torn text of a process that is gone. */
    public static @Nullable ProcessStatus parse(String text) {
        try {
            return text.isEmpty() ? null : new ProcessStatus(text);
        } catch (NumberFormatException | IndexOutOfBoundsException torn) {
            return null;
        }
    }

    public String name() {
        return field("Name");
    }

    /** As {@code ps} shows it, such as {@code R}, {@code S}, {@code D}, {@code T} or {@code Z}. */
    public char state() {
        String state = field("State");
        return state.isEmpty() ? '?' : state.charAt(0);
    }

    /** False for a zombie. A process whose main thread has exited is alive while any other runs. */
    public boolean isAlive() {
        return bytes("VmSize") != null || !field("Threads").equals("1");
    }

    public int ppid() {
        return ppid;
    }

    /** The real uid. */
    public long uid() {
        return uid;
    }

    public long effectiveUid() {
        return effectiveUid;
    }

    /** Its own groups and the supplementary ones. */
    public List<Long> gids() {
        List<Long> gids = numbers("Gid");
        gids.addAll(numbers("Groups"));
        return gids;
    }

    public BitSet allowedCpus() {
        return CpuList.parse(field("Cpus_allowed_list"));
    }

    /** The effective capabilities, a bit each. */
    public long capabilities() {
        return Long.parseUnsignedLong(field("CapEff"), 16);
    }

    /** A size such as {@code VmRSS}, {@code VmHWM} or {@code RssFile}; null for a thread with no memory left. */
    public @Nullable Long bytes(String key) {
        String value = field(key);
        return value.endsWith(" kB") ? Long.valueOf(Long.parseLong(value, 0, value.length() - 3, 10) * 1024) : null;
    }

    /** Any line's value, or empty. */
    public String field(String key) {
        int at = text.indexOf("\n" + key + ":");
        int end = text.indexOf('\n', at + 1);
        return at < 0 || end < 0
                ? ""
                : text.substring(at + key.length() + 2, end).strip();
    }

    private List<Long> numbers(String key) {
        List<Long> numbers = new ArrayList<>();
        for (String word : field(key).replace('\t', ' ').split(" ", -1)) {
            if (!word.isEmpty()) {
                numbers.add(Long.valueOf(word));
            }
        }
        return numbers;
    }
}
