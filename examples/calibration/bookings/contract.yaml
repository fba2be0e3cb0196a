- id: add
  behavior: Submitting a valid booking adds it to the list with the details that were entered.
- id: guest-name
  behavior: A booking that does not name its guest is refused with a message.
- id: party-size
  behavior: A party larger than its room sleeps is refused with a message.
- id: no-double-booking
  behavior: A stay is refused if its room is already booked on any of its nights.
- id: price
  behavior: The price of every booking is always its room's nightly rate times its number of nights.
- id: edit
  behavior: Saving an edit gives that booking all the details that were entered.
- id: cancel
  behavior: Cancelling a booking removes that booking alone, for good.
- id: totals
  behavior: The totals of bookings, nights and revenue always agree with the list.
- id: reload
  behavior: After a reload the list is just as it was left.
