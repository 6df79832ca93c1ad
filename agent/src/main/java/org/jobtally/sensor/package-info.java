/** Each sensor measures one thing for one job. */
@NullMarked
package org.jobtally.sensor;

import org.jspecify.annotations.NullMarked;
