- id: columns
  kind: presence
  behavior: The board has the columns To do, Doing and Done, in that order.
- id: add
  behavior: Adding a card puts it at the bottom of To do.
- id: title
  behavior: A card with no title is refused with a message.
- id: move
  behavior: Dragging a card to any other column that has room moves it there.
- id: reorder
  behavior: A card dropped on another card of its own column takes that card's position.
- id: limit
  behavior: Doing refuses another card once it holds three.
- id: delete
  behavior: Pressing Delete removes just the selected card.
- id: counts
  behavior: The count on each column always agrees with the cards in it.
- id: reload
  behavior: After a reload the board is just as it was left.
