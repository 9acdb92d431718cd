source: moons
