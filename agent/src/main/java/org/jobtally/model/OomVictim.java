package org.jobtally.model;

public record OomVictim(String command, int pid, long peakRssBytes) {}
