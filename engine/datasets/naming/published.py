"""Names in well-known sets whose meaning their words alone do not settle."""

# PlantDoc names a healthy leaf by its crop alone. That holds only beside PlantDoc's other names.
PLANTDOC_HEALTHY = (
    "Apple leaf",
    "Bell_pepper leaf",
    "Blueberry leaf",
    "Cherry leaf",
    "grape leaf",
    "Peach leaf",
    "Potato leaf",
    "Raspberry leaf",
    "Soyabean leaf",
    "Strawberry leaf",
    "Tomato leaf",
)
PLANTDOC_DISEASES = {
    "Apple rust leaf": "apple-rust",
    "Apple Scab Leaf": "apple-scab",
    "Bell_pepper leaf spot": "pepper-bacterial_spot",
    "Corn Gray leaf spot": "corn-gray_leaf_spot",
    "Corn leaf blight": "corn-leaf_blight",
    "Corn rust leaf": "corn-common_rust",
    "grape leaf black rot": "grape-black_rot",
    "Potato leaf early blight": "potato-early_blight",
    "Potato leaf late blight": "potato-late_blight",
    "Squash Powdery mildew leaf": "squash-powdery_mildew",
    "Tomato Early blight leaf": "tomato-early_blight",
    "Tomato leaf bacterial spot": "tomato-bacterial_spot",
    "Tomato leaf late blight": "tomato-late_blight",
    "Tomato leaf mosaic virus": "tomato-mosaic_virus",
    "Tomato leaf yellow virus": "tomato-yellow_leaf_curl_virus",
    "Tomato mold leaf": "tomato-leaf_mold",
    "Tomato Septoria leaf spot": "tomato-septoria_leaf_spot",
    "Tomato two spotted spider mites leaf": "tomato-spider_mites",
}

# The corn set names no crop. It is known by having just these four names.
CORN_SET = ("Blight", "Common_Rust", "Gray_Leaf_Spot", "Healthy")

# Other words for a label's condition, most of them PlantVillage's.
OTHER_NAMES = {
    "apple-rust": ("cedar rust",),
    "corn-gray_leaf_spot": ("cercospora leaf spot", "cercospora leaf spot gray leaf spot"),
    "corn-leaf_blight": ("northern leaf blight",),
    "corn-streak_virus": ("streak",),
    "grape-esca": ("esca black measles", "black measles"),
    "grape-isariopsis_leaf_spot": ("leaf blight isariopsis leaf spot",),
    "orange-citrus_greening": (
        "haunglongbing citrus greening",
        "huanglongbing citrus greening",
        "huanglongbing",
    ),
    "tomato-septoria_leaf_spot": ("septoria",),
    "tomato-spider_mites": ("two spotted spider mites",),
    "tomato-target_spot": ("corynespora leaf spot",),
    "tomato-yellow_leaf_curl_virus": ("yellow leaf curl",),
}

NO_PLANT_NAMES = ("not-a-plant", "Background_without_leaves")
