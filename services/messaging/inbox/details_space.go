package inbox

const spaceDetails = ``
