package org.jobtally.cli.client;

import java.io.IOException;

/** The agent answered with an error status. The message is the agent's own line. */
public final class AgentRefusal extends IOException {
    private static final long serialVersionUID = 1;

    private final int status;

    AgentRefusal(int status, String message) {
        super(message);
        this.status = status;
    }

    public int status() {
        return status;
    }
}
