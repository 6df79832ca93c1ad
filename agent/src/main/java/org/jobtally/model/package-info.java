/** Values and arithmetic with no I/O. The records here are what every output reads. */
@NullMarked
package org.jobtally.model;

import org.jspecify.annotations.NullMarked;
