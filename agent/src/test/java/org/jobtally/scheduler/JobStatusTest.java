package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.jobtally.support.Sizes.MIB;

import org.jobtally.collect.JobFacts;
import org.jobtally.model.Fact;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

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
                   OverSubscribe=OK Contiguous=0
                   Command=/home/ann/job.sh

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
    void aNameThatImitatesAWholeJobGivesNoStatus() {
        String forged = job(8, 1, "x", "").replaceFirst(".*JobName=", "");

        assertThat(JobStatus.parse("8", job(8, 1, forged, ""))).isNull();
        assertThat(JobStatus.parse("7", job(7, 1, forged.replace("61001", "61002") + "JobId=9 JobName=y", "")))
                .isNull();
    }

    @Test
    void aCommentOrASubmitLineNeitherAddsNorHidesAField() {
        String output = job(8, 1, "x", "MinMemoryNode=1G")
                        .replace("ArrayJobId=7 ArrayTaskId=1 ", "")
                        .replace("\n\n", "\n")
                + "   SubmitLine=sbatch --wrap scontrol update TimeLimit=5\n"
                + "   Comment=ArrayJobId=3 ArrayTaskId=1\n   MinMemoryCPU=9G JobState=TIMEOUT\n";
        JobStatus status = JobStatus.parse("8", output);
        SlurmVariables variables = new SlurmVariables(status.variables());

        assertThat(status.state()).isEqualTo("FAILED");
        assertThat(variables.arrayClaim()).isNull();
        assertThat(variables.timeLimitSeconds()).isEqualTo(26 * 3600);
        assertThat(variables.requestedBytes(2)).isEqualTo(1024 * MIB);
    }

    @ParameterizedTest
    @CsvSource({"NO, true", "OK, false", "USER, false", "NO Exclusive=NO, false", "NO Exclusive=NODE, true"})
    void exclusiveIsReadAsEachReleasePrintsIt(String printed, boolean exclusive) {
        assertThat(JobStatus.parse("8", job(8, 1, "x", "").replace("=OK", "=" + printed))
                        .isExclusive())
                .isEqualTo(exclusive);
    }
}
