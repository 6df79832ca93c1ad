package org.jobtally.scheduler;

import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.jobtally.model.Outcome;
import org.jobtally.scheduler.discovery.StepDirectories;
import org.jspecify.annotations.Nullable;

/**
 * Decides when one attempt of a Slurm job is over on this node, and how it ended. It is fed events, and reads nothing.
 *
 * <pre>
 * RUNNING ──its cgroup goes, after a batch or extern step──────────────> ENDING ──> ENDED
 *    └─<─its cgroup goes or comes─> BETWEEN_STEPS ──epilog or controller───┘
 * </pre>
 */
final class JobLifecycle {
    enum State {
        RUNNING,
        /** Slurm removes the cgroup with a node's last step, and tells nothing of whether another will follow. */
        BETWEEN_STEPS,
        /** No step will follow, but the outcome or the details are still to come. */
        ENDING,
        ENDED
    }

    /** The evidence that Slurm told the job to end, which a script can trap. */
    enum Termination {
        NONE,
        POSSIBLE,
        CERTAIN
    }

    interface Actions {
        /** Calls {@link #timerFired} after the delay, in place of any earlier timer. */
        void setTimer(Duration delay);

        /** Calls {@link #controllerAnswered} later. */
        void askController();

        /** Whether the job's environment was not read. */
        boolean lacksDetails();

        int attempt();

        /** With no outcome, the exits of the script or the tasks give it. */
        void end(@Nullable Outcome outcome, @Nullable Integer exitCode);
    }

    static final Duration FIRST_POLL = Duration.ofSeconds(2);
    /** Slurm holds a requeued job back for two minutes, so no attempt's end falls between two polls. */
    static final Duration LONGEST_POLL = Duration.ofMinutes(1);
    /** Between steps. Past it, with no word from Slurm, the job ends; a later step then starts an incomplete record. */
    static final Duration LONGEST_SILENCE = Duration.ofMinutes(10);

    private static final Duration EPILOG_WAIT = Duration.ofSeconds(5);
    /** A missed step is known only when its daemon's socket goes, which can be just after the job's cgroup. */
    private static final Duration SOCKETS_WAIT = Duration.ofMillis(100);
    /** For a question that is under way as the job ends. Short enough that the epilog still gets its summary. */
    private static final Duration ANSWER_WAIT = Duration.ofSeconds(2);
    /** A requeue numbers its steps from 0 again, so the first ones are enough to tell it. */
    private static final int MAX_REMEMBERED_STEPS = 1000;

    private enum Hooks {
        NONE,
        PROLOG,
        EPILOG
    }

    private final Actions actions;
    private final Set<String> steps = new HashSet<>();
    private State state = State.RUNNING;
    private Hooks hooks = Hooks.NONE;
    private Termination termination = Termination.NONE;
    private Duration poll = FIRST_POLL;
    private Duration silence = Duration.ZERO;
    private @Nullable JobStatus status;
    private @Nullable Integer epilogWaitStatus;
    private int lookups;
    private boolean followsScript;
    private boolean askedAfterSignal;
    private boolean awaitsAnswer;

    JobLifecycle(Actions actions) {
        this.actions = actions;
    }

    State state() {
        return state;
    }

    Termination termination() {
        return termination;
    }

    boolean hadBatchStep() {
        return steps.contains(StepDirectories.BATCH);
    }

    /** Whether a step in a new cgroup of the same id and owner is this attempt's, and no requeue or reuse of the id. */
    boolean continuesWith(String step) {
        return state == State.BETWEEN_STEPS && !StepDirectories.lastsWholeJob(step) && !steps.contains(step);
    }

    void prolog() {
        hooks = Hooks.PROLOG;
    }

    void stepStarted(String step) {
        state = state == State.BETWEEN_STEPS ? State.RUNNING : state;
        if (steps.size() < MAX_REMEMBERED_STEPS || StepDirectories.lastsWholeJob(step)) {
            steps.add(step);
        }
    }

    /** The batch script's own exit will be seen, and counts before Slurm's word on it. */
    void scriptFound() {
        followsScript = true;
    }

    /** A missed step's processes, or the job's array, are being looked for. It stays open until {@link #lookupSettled}. */
    void lookupStarted() {
        lookups++;
    }

    void lookupSettled() {
        if (--lookups == 0 && state == State.ENDING) {
            askOrEnd();
        }
    }

    void signalled(Termination evidence) {
        if (evidence == Termination.CERTAIN
                && termination != evidence
                && state == State.RUNNING
                && hooks == Hooks.PROLOG) {
            // Once our epilog runs, the controller no longer tells a cancel from a SIGCONT.
            actions.setTimer(FIRST_POLL);
        }
        termination = evidence.compareTo(termination) > 0 ? evidence : termination;
    }

    void controllerAsked() {
        awaitsAnswer = true;
        askedAfterSignal = termination == Termination.CERTAIN;
    }

    void cgroupGone() {
        if (state != State.RUNNING) {
            return;
        }
        poll = FIRST_POLL;
        silence = Duration.ZERO;
        if (hadBatchStep() || steps.contains(StepDirectories.EXTERN)) {
            state = State.ENDING;
            actions.setTimer(hooks == Hooks.PROLOG && !followsScript ? EPILOG_WAIT : SOCKETS_WAIT);
        } else {
            state = State.BETWEEN_STEPS;
            poll = hooks == Hooks.PROLOG ? LONGEST_SILENCE : FIRST_POLL;
            actions.setTimer(poll);
        }
    }

    void epilog(@Nullable Integer waitStatus) {
        hooks = Hooks.EPILOG;
        epilogWaitStatus = waitStatus;
        if (state != State.ENDED) {
            state = State.ENDING;
            askOrEnd();
        }
    }

    void timerFired() {
        if (state == State.BETWEEN_STEPS || (state == State.RUNNING && termination == Termination.CERTAIN)) {
            actions.askController();
        } else if (state == State.ENDING) {
            askOrEnd();
        }
    }

    /** Null if the controller gave no answer. */
    void controllerAnswered(@Nullable JobStatus answer) {
        awaitsAnswer = false;
        status = answer != null ? answer : status;
        // The controller marks a job as ending before it has it signalled.
        if (askedAfterSignal && answer != null && answer.isRunning(actions.attempt())) {
            termination = Termination.NONE;
        }
        if (state == State.BETWEEN_STEPS) {
            // After a prolog the polls are rare, and one that fails must not stand for all that time.
            silence = answer == null ? silence.plus(withinLongestPoll(poll)) : Duration.ZERO;
            if (answer == null ? silence.compareTo(LONGEST_SILENCE) < 0 : answer.isRunning(actions.attempt())) {
                pollAgain();
                return;
            }
            state = State.ENDING;
        }
        if (state != State.ENDING || lookups > 0) {
            return;
        }
        // The controller hides how a job ended until its epilogs are over, and ours waits for this record.
        boolean undecided = answer != null
                && !answer.isFinal()
                && answer.imposedOutcome(actions.attempt()) == null
                && (!followsScript || termination == Termination.POSSIBLE);
        if (undecided && hooks != Hooks.EPILOG && poll.compareTo(LONGEST_POLL) < 0) {
            pollAgain();
        } else {
            endNow();
        }
    }

    /** The next agent takes up a job that may still run. */
    void agentStopping() {
        if (state == State.ENDING) {
            endNow();
        }
    }

    /** For when nothing more can be waited for, as when another job has the id. */
    void endNow() {
        if (state != State.ENDED) {
            state = State.ENDED;
            Integer waitStatus = slurmsWaitStatus();
            boolean exited = waitStatus != null && (waitStatus & 0x7f) == 0;
            actions.end(outcome(), waitStatus != null && exited ? Integer.valueOf(waitStatus >> 8) : null);
        }
    }

    /** The outcome as it stands, where the exits of the script or the tasks do not give it. */
    @Nullable
    Outcome outcome() {
        Outcome imposed = status == null ? null : status.imposedOutcome(actions.attempt());
        if (imposed != null) {
            return imposed;
        }
        if (termination == Termination.CERTAIN && (status == null || !status.isFinal())) {
            return status != null && status.isCompleting() ? Outcome.CANCELLED : Outcome.KILLED;
        }
        Integer waitStatus = slurmsWaitStatus();
        if (waitStatus == null) {
            return null;
        }
        return (waitStatus & 0x7f) != 0 ? Outcome.KILLED : waitStatus == 0 ? Outcome.COMPLETED : Outcome.FAILED;
    }

    private @Nullable Integer slurmsWaitStatus() {
        Integer ofController = status != null && status.isFinal() ? status.waitStatus() : null;
        return followsScript ? null : epilogWaitStatus != null ? epilogWaitStatus : ofController;
    }

    private void askOrEnd() {
        if (lookups > 0) {
            return;
        }
        boolean inDoubt = termination != Termination.NONE
                || actions.lacksDetails()
                || (status != null && !followsScript && hooks == Hooks.NONE);
        if (inDoubt && (status == null || !status.isFinal())) {
            actions.askController();
        } else if (awaitsAnswer) {
            awaitsAnswer = false;
            actions.setTimer(ANSWER_WAIT);
        } else {
            endNow();
        }
    }

    private void pollAgain() {
        if (poll.compareTo(LONGEST_POLL) < 0) {
            poll = withinLongestPoll(poll.multipliedBy(2));
        }
        actions.setTimer(poll);
    }

    private static Duration withinLongestPoll(Duration time) {
        return time.compareTo(LONGEST_POLL) < 0 ? time : LONGEST_POLL;
    }
}
