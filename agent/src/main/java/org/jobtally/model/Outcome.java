package org.jobtally.model;

public enum Outcome {
    COMPLETED,
    FAILED,
    KILLED,
    OUT_OF_MEMORY
}
