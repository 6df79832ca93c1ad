/** Samples the node's GPUs through a helper process, and shares the readings out among jobs and their commands. */
@NullMarked
package org.jobtally.sensor.gpu;

import org.jspecify.annotations.NullMarked;
