"""Read commands and write replies, in Korean and English."""
