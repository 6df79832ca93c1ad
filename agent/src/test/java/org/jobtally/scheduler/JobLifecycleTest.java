package org.jobtally.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.jobtally.model.Outcome;
import org.jobtally.scheduler.JobLifecycle.State;
import org.jobtally.scheduler.JobLifecycle.Termination;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The test plays the clock, the controller and the job. */
class JobLifecycleTest implements JobLifecycle.Actions {
    private final JobLifecycle job = new JobLifecycle(this);
    private Supplier<JobStatus> controller = () -> status("RUNNING");
    private Duration now = Duration.ZERO;
    private Duration due;
    private boolean asking;
    private boolean lacksDetails;
    private int questions;
    private int ends;
    private Outcome outcome;
    private Integer exitCode;

    @Override
    public void setTimer(Duration delay) {
        due = now.plus(delay);
    }

    @Override
    public void askController() {
        job.controllerAsked();
        questions++;
        asking = true;
    }

    @Override
    public boolean lacksDetails() {
        return lacksDetails;
    }

    @Override
    public int attempt() {
        return 0;
    }

    @Override
    public void end(Outcome given, Integer code) {
        ends++;
        outcome = given;
        exitCode = code;
    }

    private static JobStatus status(String state) {
        return new JobStatus(state, "None", 0, state.equals("FAILED") ? 3 << 8 : 0, Map.of());
    }

    private void pass(long seconds) {
        Duration until = now.plusSeconds(seconds);
        while (asking || (due != null && due.compareTo(until) <= 0)) {
            if (asking) {
                asking = false;
                job.controllerAnswered(controller.get());
            } else {
                now = due;
                due = null;
                job.timerFired();
            }
        }
        now = until;
    }

    private void runScript() {
        job.stepStarted("batch");
        job.scriptFound();
    }

    private void runStep(String name) {
        job.stepStarted(name);
        job.cgroupGone();
    }

    @Test
    void aSignalAfterWhichTheJobRunsOnIsNoCancel() {
        job.prolog();
        runScript();
        job.signalled(Termination.CERTAIN);
        pass(60);
        controller = () -> status("COMPLETING");
        job.epilog(0);
        pass(1);

        assertThat(ends).isOne();
        assertThat(outcome).isNull();
    }

    @Test
    void aPlainBatchJobEndsWithItsCgroupAndAsksNobody() {
        runScript();
        job.cgroupGone();
        pass(1);
        job.epilog(0);

        assertThat(ends).isOne();
        assertThat(outcome).isNull();
        assertThat(questions).isZero();
    }

    @Test
    void aPauseOfADayIsOneJobAndCostsAQuestionAMinute() {
        runStep("0");
        pass(86_400);
        assertThat(job.continuesWith("1")).isTrue();
        assertThat(questions).isBetween(1440, 1450);

        runStep("1");
        controller = () -> status("FAILED");
        pass(2);
        assertThat(outcome).isEqualTo(Outcome.FAILED);
        assertThat(exitCode).isEqualTo(3);
    }

    @Test
    void withThePrologTheEpilogEndsAPauseAndNobodyIsAsked() {
        job.prolog();
        runStep("0");
        pass(500);
        job.epilog(0);

        assertThat(outcome).isEqualTo(Outcome.COMPLETED);
        assertThat(questions).isZero();
    }

    @Test
    void withThePrologAPauseHasNoLimitEither() {
        job.prolog();
        runStep("0");
        pass(86_400);

        assertThat(job.continuesWith("1")).isTrue();
    }

    @Test
    void withThePrologOneUnansweredQuestionEndsNoPause() {
        controller = () -> questions == 1 ? null : status("RUNNING");
        job.prolog();
        runStep("0");
        pass(3600);

        assertThat(job.continuesWith("1")).isTrue();
    }

    @Test
    void aRequeueOrAReusedIdIsToldByItsSteps() {
        runStep("0");

        assertThat(job.continuesWith("0")).isFalse();
        assertThat(job.continuesWith("batch")).isFalse();
        assertThat(job.continuesWith("extern")).isFalse();
    }

    @Test
    void aRequeueInAPauseEndsTheAttempt() {
        runStep("0");
        controller = () -> new JobStatus("RUNNING", "None", 1, 0, Map.of());
        pass(2);

        assertThat(outcome).isEqualTo(Outcome.KILLED);
    }

    @Test
    void aSilentControllerEndsAPauseOnlyAfterTenMinutes() {
        controller = () -> null;
        runStep("0");
        pass(590);
        assertThat(job.state()).isEqualTo(State.BETWEEN_STEPS);

        pass(60);
        assertThat(ends).isOne();
        assertThat(outcome).isNull();
    }

    @Test
    void aStoppingAgentLeavesAPausedJobToTheNext() {
        runStep("0");
        job.agentStopping();

        assertThat(ends).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "POSSIBLE, CANCELLED, None, CANCELLED",
        "POSSIBLE, TIMEOUT, TimeLimit, TIMEOUT",
        "POSSIBLE, PREEMPTED, None, KILLED",
        "POSSIBLE, COMPLETED, None,",
        "POSSIBLE, COMPLETING, None,",
        "POSSIBLE,,,",
        "CERTAIN, COMPLETED, None,",
        "CERTAIN, COMPLETING, None, CANCELLED",
        "CERTAIN, COMPLETING, TimeLimit, TIMEOUT",
        "CERTAIN,,, KILLED"
    })
    void aScriptThatWasSignalled(Termination evidence, String state, String reason, Outcome expected) {
        controller = () -> state == null ? null : new JobStatus(state, reason, 0, 0, Map.of());
        runScript();
        job.signalled(evidence);
        job.cgroupGone();
        pass(200);

        assertThat(ends).isOne();
        assertThat(outcome).isEqualTo(expected);
        assertThat(questions).isLessThan(10);
    }

    @Test
    void anEpilogDoesNotWaitForTheStateThatItsOwnEndReveals() {
        controller = () -> status("COMPLETING");
        runScript();
        job.signalled(Termination.POSSIBLE);
        job.cgroupGone();
        job.epilog(0);
        pass(0);

        assertThat(ends).isOne();
    }

    @Test
    void anAnswerThatIsUnderWayReachesTheRecord() {
        runScript();
        askController();
        job.epilog(0);
        assertThat(ends).isZero();

        pass(0);
        assertThat(ends).isOne();
    }

    @Test
    void anAnswerThatDoesNotComeHoldsTheEpilogOnlyBriefly() {
        runScript();
        job.controllerAsked();
        job.epilog(0);
        pass(2);

        assertThat(ends).isOne();
    }

    @Test
    void aMissedScriptWaitsForItsProcessesAndTakesSlurmsWord() {
        lacksDetails = true;
        controller = () -> status("FAILED");
        job.lookupStarted();
        runStep("batch");
        pass(5);
        assertThat(ends).isZero();

        job.lookupSettled();
        pass(0);
        assertThat(exitCode).isEqualTo(3);
    }
}
