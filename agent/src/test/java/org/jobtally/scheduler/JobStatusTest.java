package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import org.jobtally.collect.JobFacts;
import org.jobtally.model.Fact;
import org.junit.jupiter.api.Test;

class JobStatusTest {
    private static String job(int id, int task, String name, String memory) {
        return """
                JobId=%d ArrayJobId=7 ArrayTaskId=%d JobName=%s
                   UserId=ann(61001) GroupId=ann(61001) MCS_label=N/A
                   Priority=1 Nice=0 Account=(null) QOS=(null)
                   JobState=FAILED Reason=NonZeroExitCode Dependency=(null)
                   Requeue=1 Restarts=2 BatchFlag=1 Reboot=0 ExitCode=3:0
                   RunTime=00:00:01 TimeLimit=1-02:00:00 TimeMin=N/A
                   NumNodes=1 NumCPUs=2 NumTasks=1 CPUs/Task=2 ReqB:S:C:T=0:0:*:*
                   MinCPUsNode=1 %s MinTmpDiskNode=0

                """.formatted(id, task, name, memory);
    }

    @Test
    void oneTaskIsReadFromItsArraysListing() {
        JobStatus status = JobStatus.parse(
                "7", job(70, 1, "x", "MinMemoryNode=1G") + job(7, 2, "a JobState=b", "MinMemoryCPU=1.50G"));
        SlurmVariables variables = new SlurmVariables(status.variables());
        JobFacts facts = new JobFacts("slurm", "lab", "n1", "7");
        variables.describeRequest(facts);
        variables.describeAllocation(facts);

        assertThat(status.state()).isEqualTo("FAILED");
        assertThat(status.waitStatus()).isEqualTo(3 << 8);
        assertThat(facts.attempt).isEqualTo(2);
        assertThat(facts.get(Fact.NAME)).isEqualTo("a JobState=b");
        assertThat(facts.get(Fact.ARRAY_TASK_ID)).isEqualTo("2");
        assertThat(facts.get(Fact.ACCOUNT)).isNull();
        assertThat(variables.uid()).isEqualTo(61_001);
        assertThat(variables.timeLimitSeconds()).isEqualTo(26 * 3600);
        assertThat(variables.requestedBytes(variables.cpusOnNode())).isEqualTo(3072 * MIB);
    }

    @Test
    void aNameThatImitatesTheOwnersLineNamesNoOwner() {
        JobStatus status = JobStatus.parse("7", job(7, 1, "x\n   UserId=bob(61002)", ""));

        assertThat(new SlurmVariables(status.variables()).uid()).isNull();
    }
}
