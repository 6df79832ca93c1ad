package org.jobtally.scheduler.discovery;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the path of a job's cgroup says.
 *
 * @param path below the root of each hierarchy
 * @param name the job's id, or its SLUID where {@code namedById} is false
 * @param arrayJobId set where the path also holds an array index; the name is then {@code JOB_INDEX}
 */
public record JobPlace(
        String scheduler,
        String path,
        String name,
        boolean namedById,
        @Nullable Long uid,
        @Nullable String arrayJobId,
        @Nullable String arrayTaskId) {

    static JobPlace of(Layout layout, String path, Map<String, String> fields) {
        String job = fields.get("job");
        String index = job == null ? null : fields.get("index");
        String uid = fields.get("uid");
        return new JobPlace(
                layout.scheduler(),
                path,
                job == null ? fields.getOrDefault("sluid", "") : index == null ? job : job + "_" + index,
                job != null,
                uid == null ? null : Long.valueOf(uid),
                index == null ? null : job,
                index);
    }

    /** Of a Slurm job that is known without its cgroup. */
    public static JobPlace unseen(String jobId) {
        return new JobPlace(Layout.SLURM, "", jobId, true, null, null, null);
    }

    /** Whether it is a systemd slice, whose processes and limits are in its scopes. */
    public boolean isSlice() {
        return path.endsWith(".slice");
    }

    public boolean isSlurm() {
        return scheduler.equals(Layout.SLURM);
    }
}
