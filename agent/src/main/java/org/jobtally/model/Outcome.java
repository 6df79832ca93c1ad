package org.jobtally.model;

/** From best to worst. */
public enum Outcome {
    COMPLETED,
    FAILED,
    KILLED,
    CANCELLED,
    TIMEOUT,
    OUT_OF_MEMORY
}
