package org.jobtally.store;

/** Is told how many records a long read has passed. It is cheap enough to call for each. */
@FunctionalInterface
public interface Progress {
    Progress NONE = records -> {};

    void read(long records);
}
