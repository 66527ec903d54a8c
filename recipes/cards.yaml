# The words on the bundled models' cards. The figures come from scoring/.
terms: For research and non-commercial use only, because some of the training photos have such terms or state none.
method: >-
  On the public sets' test splits, through the pipeline that users run. low and high are a 95% interval from 1,000
  resamples of photo groups. recipes/scoring defines each figure.
limits:
  - It does not cover trunks, branches, Valsa canker, white rot or anthracnose; no labelled photos of them were found.
  - It has not been tried in an orchard against a pathologist's ratings. Audit a sample before relying on its totals.
sources:
  mosaic: >-
    mosaic: photos and boxes from ALSDet (github.com/xlgong/apple-leaf-disease-ALSDet), which credits no photographers.
    No terms stated.
  field-leaves: >-
    field-leaves: photos and labels from Plant Pathology 2021 (Thapa et al., Cornell), under Kaggle's competition terms,
    which we have not read; boxes from ALSDet, no terms stated.
  leaf-masks: >-
    leaf-masks: ATLDSD (Feng and Chao 2022, doi:10.11922/sciencedb.01627). CC BY-NC-SA 4.0, as others report it.
  lab-leaves: >-
    lab-leaves: PlantVillage (Hughes and Salathé 2015). CC BY 4.0, as its re-packager states.
  web-leaves: >-
    web-leaves: PlantDoc (Singh et al. 2020). CC BY 4.0.
  fruit: >-
    fruit: github.com/aabdurrauf/UNet-for-Rotten-Apple-Image-Segmentation and
    github.com/ST4NSB/detecting-apple-fruit-diseases. Web photos; no terms stated.
  orchard-fruit: >-
    orchard-fruit: AppleBBCH81 (LatHort, Latvia). CC BY 4.0.
  more-field-leaves: >-
    more-field-leaves: further photos and labels from Plant Pathology 2021, under the same terms.
  other-plants: >-
    other-plants and other-masks: PlantDoc (Singh et al. 2020), CC BY 4.0; masks from
    github.com/Fakhre-Alam-Hub/Leaf-Disease-Segmentation, no terms stated.
  rated-leaves: >-
    rated-leaves: PlantVillage photos, with ratings from AI Challenger 2018, which states no terms.
  canopy-fruit: >-
    canopy-fruit: AppleBBCH76 (LatHort, Latvia). CC BY 4.0, as its re-packager states.
  trunks: >-
    trunks: github.com/Jostan86/trunk_width_estimator. No terms stated.
  teacher: >-
    Teacher: google/siglip2-base-patch16-224, whose features the examiner learned to imitate. Apache-2.0.
  tutor: >-
    Teacher: Pomoscope's orchard model, whose card names its own sources.
  objects: >-
    Other objects: 14 sample photos that come with scikit-image. Public domain, CC0 or no known restrictions.
  imagenet: >-
    Backbones: timm's mobilenetv3_large_100.ra_in1k and convnext_atto.d2_in1k, trained on ImageNet-1k. Apache-2.0.
  ours: >-
    Mosaic grades, mosaic lesion masks, estimated shares and most outlines are model-labelled (recipes/labels), not drawn by people.
models:
  mosaic:
    summary: DTF-YOLO11n. Grades each leaf healthy, or light, moderate or severe for apple mosaic, by its look.
    sources: [mosaic, field-leaves, more-field-leaves, leaf-masks, lab-leaves, tutor, ours]
    limits:
      - >-
        It knows only mosaic. A leaf with another disease mostly gets no finding, so it is not counted, and faint scab or
        mildew can pass as healthy. Use orchard where there are other diseases, or other plants.
      - The grades it learned, and is scored against, are model-labelled readings of the paper's descriptions.
      - It can pass over the leaves behind the main one.
      - All its real mosaic photos come from one collection, with 156 to train on, and its test photos form 19 groups.
  lesions:
    summary: YOLO11n-IIA. Boxes each lesion of rust, frogeye, Alternaria or grey spot on leaves, and rot or scab on fruit.
    sources: [field-leaves, leaf-masks, fruit, mosaic, tutor, ours]
    limits:
      - It counts lesions, not leaves, so its results give no incidence. A photo with no finding is not thereby healthy.
      - It often confuses Alternaria with grey spot, and misses or merges many of a fruit's scabs.
      - It does not box leaf scab, mosaic, powdery mildew, Marssonina or sooty blotch.
      - Each class but rust comes from one collection, and it was not scored on a source left out of training.
  orchard:
    summary: The default. Finds each leaf and fruit, names its diseases, and measures and grades the diseased area.
    sources:
      [mosaic, field-leaves, more-field-leaves, leaf-masks, lab-leaves, web-leaves, other-plants, rated-leaves, fruit,
       orchard-fruit, canopy-fruit, trunks, objects, imagenet, teacher, ours]
    limits:
      - It is less accurate in an orchard that it has not seen. There it answers `unknown` or `unidentified` more often.
      - In a new orchard, do not trust it to tell frogeye, Alternaria and grey spot apart.
      - Faint damage of a kind that it never learned can pass as healthy.
      - Mosaic, powdery mildew, Alternaria, grey spot and Marssonina each come from one collection, and were never tested on another.
      - >-
        For leaf scab, powdery mildew and unidentified damage the area is a rough estimate.
        Leaf areas were checked against people's masks only for Alternaria, grey spot and rust, and only up to 25% of a leaf.
      - A second disease is often missed; few real photos show two.
      - A leaf or fruit with fewer than 56 pixels along its length is `unknown`.
      - Fruit labels are noisy web labels; blotch mixes sooty blotch with other spots, and rot names no pathogen.
