"""Synth time, memory and jsii round trips, each measured in a fresh process."""
