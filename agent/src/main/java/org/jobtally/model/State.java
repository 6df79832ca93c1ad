package org.jobtally.model;

public enum State {
    RUNNING,
    ENDED
}
