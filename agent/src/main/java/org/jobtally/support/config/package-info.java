/** The site's TOML file. Each part of the agent declares the keys that it reads; the daemon gathers them. */
@NullMarked
package org.jobtally.support.config;

import org.jspecify.annotations.NullMarked;
