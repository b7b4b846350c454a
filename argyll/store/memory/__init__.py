"""The store of the Sandbox and the simulation. It serves one thread, and its caller sets the clock.

It keeps Flows in the same texts as Postgres, and refuses the same commits. Otherwise it is as plain as can
be: it has no indexes or batches, and its chapters read each other's dicts.
"""
