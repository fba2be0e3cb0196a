- id: run
  behavior: The hero runs left or right for as long as that arrow key is held.
- id: edges
  behavior: The hero stays fully in view at both ends of the level.
- id: jump
  behavior: Pressing Space makes a standing hero jump.
- id: no-air-jump
  behavior: The hero cannot jump again while in the air.
- id: ledge
  behavior: A hero who comes down on the ledge stands on it.
- id: coins
  behavior: Each coin that the hero collects adds exactly one to the coin count.
- id: spikes
  behavior: Touching the spikes costs exactly one life.
- id: game-over
  behavior: The game is over as soon as the last of the three lives is lost.
- id: restart
  behavior: Restart puts the whole game back as it was at the start.
