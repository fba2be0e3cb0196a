- id: grid
  kind: presence
  behavior: There is a row of eight steps for each of the notes C4, D4, E4, G4 and A4.
- id: toggle
  behavior: Clicking a step switches just that step between off and on.
- id: play
  behavior: Play sounds every step that is on, loop after loop.
- id: pitch
  behavior: Every row sounds the note that its label names, at concert pitch.
- id: tempo
  behavior: The steps always go by at the tempo that is set, two to a beat.
- id: mute
  behavior: Muting a row silences that row alone.
- id: stop
  behavior: Stop ends the sound.
- id: clear
  behavior: Clear switches every step off.
- id: reload
  behavior: After a reload the steps, mutes and tempo are as they were left.
