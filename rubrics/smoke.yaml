# Needs no model. It names only the sensors that raise no false alarm on correct apps.
name: smoke
criteria:
  - { id: not_blank, sensor: blank_page, max: 0, description: The app shows something. }
  - { id: no_crashes, sensor: page_error, max: 0, description: Nothing throws uncaught. }
  - { id: no_failed_requests, sensor: failed_request, max: 0, description: The app's own requests succeed. }
  - { id: no_broken_images, sensor: broken_image, max: 0, description: The app's own images load. }
