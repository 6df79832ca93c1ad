package org.jobtally.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RunCgroupTest {
    @ParameterizedTest
    @CsvSource({
        "user.slice/user-1000.slice/session-1.scope, true",
        "user.slice/user-1000.slice/user@1000.service/app.slice/vte-spawn-1f.scope, true",
        "system.slice/cron.service, false",
        "init.scope, false",
        "system.slice/n1_slurmstepd.scope, false",
        "system.slice/slurmstepd.scope/job_1/step_0/user/task_0, false",
        "pbs_jobs.service/jobid/12.server, false",
        "ocs6444-jobs.slice/ocs6444.7.scope, false",
        "system.slice/docker-0123.scope, false",
        "kubepods.slice/cri-containerd-0123.scope, false"
    })
    void onlyAScopeThatNoOtherProgramManagesHasItsProcessesMoved(String path, boolean moved) {
        assertThat(RunCgroup.callersMayMove(Path.of("/sys/fs/cgroup", path))).isEqualTo(moved);
    }
}
