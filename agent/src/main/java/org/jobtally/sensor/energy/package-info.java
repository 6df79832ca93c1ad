/** Estimates a job's CPU energy from the RAPL counters. */
@NullMarked
package org.jobtally.sensor.energy;

import org.jspecify.annotations.NullMarked;
