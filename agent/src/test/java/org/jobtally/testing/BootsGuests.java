package org.jobtally.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.api.parallel.ResourceLock;

/** Emulation takes minutes of CPU time. Such classes run one at a time, beside the other server tests, which mostly wait. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Tag("servers")
@Execution(ExecutionMode.CONCURRENT)
@ResourceLock("guest")
public @interface BootsGuests {}
