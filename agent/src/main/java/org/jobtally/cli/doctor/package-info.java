/** Checks a node, changes nothing on it, and gives the remedy for whatever is wrong. */
@NullMarked
package org.jobtally.cli.doctor;

import org.jspecify.annotations.NullMarked;
