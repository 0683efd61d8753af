"""The largest inputs that Leafapp accepts. Each is well above what people really bring."""

MB = 1_000_000

PHOTO_BYTES = 100 * MB
PHOTO_PIXELS = 260 * MB  # JPEG and HEIC, the formats of 200-megapixel phones
FULL_DECODE_PIXELS = 110 * MB  # PNG, WebP, AVIF, TIFF and BMP, which are unpacked whole
RARE_FORMAT_PIXELS = 40 * MB  # JPEG 2000, GIF and the rest
SLOW_FORMAT_PIXELS = 13 * MB  # those that Pillow decodes in Python, such as QOI

ZIP_BYTES = 4_000 * MB  # packed, and again unpacked
ZIP_MEMBERS = 50_000
FOLDER_DEPTH = 30

SHEET_BYTES = 15 * MB  # of a CSV file, or of a workbook unpacked without its pictures
SHEET_ROWS = 20_000

MODEL_BYTES = 400 * MB  # packed, and again unpacked
MODEL_MEMBERS = 21_000
MODEL_CLASSES = 200

TRAINING_PHOTOS = 10_000
SAME_PLANT_PHOTOS = 5
