- id: palette
  kind: presence
  behavior: The palette offers grass, water, sand, stone and lava.
- id: brush-click
  behavior: Clicking a cell with the brush paints just that cell with the chosen tile.
- id: brush-drag
  behavior: Dragging the brush paints every cell along the way.
- id: rectangle
  behavior: Dragging the rectangle tool from any corner to the opposite one fills exactly that rectangle.
- id: flood-fills
  behavior: Flood fill repaints every matching cell that is joined, side to side, to the clicked one.
- id: flood-contained
  behavior: Flood fill leaves alone every cell that is not joined, side to side, to the clicked area.
- id: eraser
  behavior: The eraser empties the cells that it touches.
- id: undo
  behavior: Each Undo takes back exactly the latest remaining change, whichever tool made it.
- id: save
  behavior: After a reload the map is as it was when it was last saved.
